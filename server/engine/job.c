// A job as the GPU will run it.
#include "server/engine/job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/arithmetic.h"
#include "server/engine/kernel.h"
#include "server/engine/supply.h"

enum {
    // Finished jobs are kept for their arrays, so that a steady flow of small ones never allocates.
    MAX_SPARE_JOBS = 8192,
    MAX_SPARE_BYTES = 8192,
    MAX_UNIFORM_BYTES = 64 << 20,
};

// Rough costs, which only have to tell microseconds from milliseconds.
#define HOST_NS_PER_BYTE 0.03
#define DEVICE_NS_PER_BYTE 0.001

struct job *job_create(struct client *client, struct error *error)
{
    struct engine *engine = client->engine;
    struct job *job = list_first(&engine->spare_jobs, struct job, link);
    if (job) {
        list_remove(&job->link);
        engine->spare_job_count--;
    } else if (!(job = calloc(1, sizeof *job))) {
        error_no_memory(error);
        return NULL;
    }
    memset(job, 0, offsetof(struct job, arrays));
    list_init(&job->link);
    job->client = client;
    job->error = error;
    for (struct buffer *area = job->areas; area < job->areas + JOB_AREAS; area++) {
        area->object.references = 1;
        area->on_host = true;
        area->conflict_free = true;
    }
    return job;
}

static size_t array_bytes(const struct job_arrays *arrays)
{
    return arrays->commands.capacity * sizeof(struct command) +
           arrays->uses.capacity * sizeof(struct use) +
           arrays->readbacks.capacity * sizeof(struct readback) + arrays->push.capacity +
           arrays->uniforms.capacity;
}

static void job_free(struct job *job)
{
    free(job->arrays.commands.items);
    free(job->arrays.uses.items);
    free(job->arrays.readbacks.items);
    free(job->arrays.push.items);
    free(job->arrays.uniforms.items);
    free(job);
}

static void release_objects(struct job_arrays *arrays)
{
    while (arrays->uses.count) {
        object_release(&arrays->uses.items[--arrays->uses.count].range.buffer->object);
    }
    while (arrays->commands.count) {
        object_release((struct object *)arrays->commands.items[--arrays->commands.count].kernel);
    }
}

void job_discard(struct job *job)
{
    struct engine *engine = job->client->engine;
    struct job_arrays *arrays = &job->arrays;
    release_objects(arrays);
    for (int area = 0; area < JOB_AREAS; area++) {
        pool_give(&engine->pool, &job->areas[area].slot);
    }
    if (engine->spare_job_count == MAX_SPARE_JOBS || array_bytes(arrays) > MAX_SPARE_BYTES) {
        job_free(job);
        return;
    }
    arrays->readbacks.count = 0;
    arrays->push.count = 0;
    arrays->uniforms.count = 0;
    list_prepend(&engine->spare_jobs, &job->link);
    engine->spare_job_count++;
}

void job_free_spares(struct engine *engine)
{
    list_for_each (struct job, job, &engine->spare_jobs, link) {
        job_free(job);
    }
}

static void add_command(struct job *job, struct command command, const struct use *uses)
{
    struct job_arrays *arrays = &job->arrays;
    if (job->error->status) {
        return;
    }
    if (!array_reserve(&arrays->commands, 1) || !array_reserve(&arrays->uses, command.use_count)) {
        error_no_memory(job->error);
        return;
    }
    command.job = job;
    command.first_use = arrays->uses.count;
    arrays->commands.items[arrays->commands.count++] = command;
    job->cost_ns += JOB_COMMAND_NS;
    for (const struct use *use = uses; use < uses + command.use_count; use++) {
        struct buffer *buffer = use->range.buffer;
        object_retain(&buffer->object);
        arrays->uses.items[arrays->uses.count++] = *use;
        // A client's kernel may touch any share of what it binds, so its cost is measured instead.
        uint64_t bytes =
            (command.kernel ? 0 : use->range.size) + (buffer->stale ? buffer->size : 0);
        job->cost_ns += (double)bytes * (buffer->on_host ? HOST_NS_PER_BYTE : DEVICE_NS_PER_BYTE);
    }
    if (command.kernel) {
        object_retain(&command.kernel->object);
    }
}

void job_fill(struct job *job, struct range to, uint32_t value)
{
    if (to.size) {
        add_command(job, (struct command){COMMAND_FILL, .use_count = 1, .value = value},
                    &(struct use){to, true});
    }
}

void job_copy(struct job *job, struct range to, struct range from)
{
    if (from.size) {
        add_command(job, (struct command){COMMAND_COPY, .use_count = 2},
                    (struct use[]){{range_part(to, 0, from.size), true}, {from, false}});
    }
}

void job_launch(struct job *job, const struct launch *launch)
{
    if (!launch->groups[0] || !launch->groups[1] || !launch->groups[2]) {
        return;
    }
    struct command command = {
        .kind = COMMAND_DISPATCH,
        .use_count = launch->use_count,
        .value = job->arrays.push.count,
        .groups = {launch->groups[0], launch->groups[1], launch->groups[2]},
        .pipeline = launch->pipeline,
        .kernel = launch->kernel,
    };
    // The spare byte gives even a kernel with no push constants an address for them.
    if (!array_reserve(&job->arrays.push, launch->push_size + 1)) {
        error_no_memory(job->error);
        return;
    }
    memcpy(job->arrays.push.items + command.value, launch->push, launch->push_size);
    job->arrays.push.count += launch->push_size;
    add_command(job, command, launch->uses);
}

static struct range extend(struct job *job, enum job_area which, uint64_t size, uint64_t limit)
{
    static const char *const names[] = {
        [JOB_UPLOAD] = "writes", [JOB_UNIFORMS] = "uniform blocks", [JOB_READBACK] = "reads"};
    struct buffer *area = &job->areas[which];
    if (size > limit - area->size) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a job's %s may come to %" PRIu64 " bytes, and this one's come to %" PRIu64
                  " or more",
                  names[which], limit, area->size + size);
        size = 0;
    }
    area->size += size;
    return (struct range){area, area->size - size, size};
}

struct range job_upload(struct job *job, uint64_t size)
{
    return extend(job, JOB_UPLOAD, size, LIMIT_BULK_BYTES);
}

struct range job_uniforms(struct job *job, const void *data, size_t size)
{
    // Bounds checks on uniform blocks are coarse, so the padding must be ours too, and zero.
    struct range range =
        extend(job, JOB_UNIFORMS, round_up(size, POOL_ALIGNMENT), MAX_UNIFORM_BYTES);
    if (range.size && !array_reserve(&job->arrays.uniforms, range.size)) {
        error_no_memory(job->error);
    } else if (range.size) {
        memset(mempcpy(job->arrays.uniforms.items + range.offset, data, size), 0,
               range.size - size);
        job->arrays.uniforms.count += range.size;
    }
    return range;
}

void job_read(struct job *job, struct range from)
{
    struct range to = extend(job, JOB_READBACK, from.size, LIMIT_BULK_BYTES);
    job_copy(job, to, from);
    struct readback *readback = array_push(&job->arrays.readbacks);
    if (readback) {
        *readback = (struct readback){to.offset, to.size, job->arrays.commands.count};
    } else {
        error_no_memory(job->error);
    }
}

enum status job_check_binding(const struct job *job, struct range range)
{
    const struct gpu_info *device = job->client->engine->device;
    if (range.offset % device->binding_alignment) {
        return error_set(job->error, STATUS_INVALID,
                         "a bound range must start at a multiple of %u bytes, not at %" PRIu64,
                         device->binding_alignment, range.offset);
    }
    if (range.size > device->largest_binding) {
        return error_set(job->error, STATUS_OVER_LIMIT,
                         "%" PRIu64 " bytes are more than this device can bind at once (%u)",
                         range.size, device->largest_binding);
    }
    return STATUS_OK;
}

enum status job_admit(struct job *job, const struct frame_header *header)
{
    struct client *client = job->client;
    if (job->areas[JOB_UPLOAD].size != header->bulk_size) {
        return error_set(job->error, STATUS_INVALID,
                         "the job's writes take %" PRIu64 " bytes, but its frame brought %u",
                         job->areas[JOB_UPLOAD].size, header->bulk_size);
    }
    job->credit_bytes = array_bytes(&job->arrays) + header->bulk_size;
    for (struct buffer *area = &job->areas[JOB_UPLOAD + 1]; area < job->areas + JOB_AREAS; area++) {
        if (area->size && supply_slot(client, GPU_HOST, area->size, &area->slot, job->error)) {
            return job->error->status;
        }
        job->credit_bytes += area->size;
    }
    if (job->arrays.uniforms.count) {
        memcpy(gpu_span_data(job->areas[JOB_UNIFORMS].slot.span), job->arrays.uniforms.items,
               job->arrays.uniforms.count);
    }
    job->areas[JOB_UPLOAD].slot = client->upload;
    client->upload = (struct slot){0};
    client->job_count++;
    client->job_bytes += job->credit_bytes;
    job->tag = header->tag;
    job->references = 1;
    job->error = NULL;
    return STATUS_OK;
}

static void job_release(void *context)
{
    struct job *job = context;
    if (--job->references == 0) {
        struct client *client = job->client;
        uint64_t bytes = job->credit_bytes;
        job_discard(job);
        client_return_credit(client, bytes);
    }
}

void job_send_readbacks(struct job *job, size_t commands)
{
    struct connection *connection = &job->client->connection;
    for (; !connection->closing && job->readbacks_sent < job->arrays.readbacks.count;
         job->readbacks_sent++) {
        const struct readback *readback = &job->arrays.readbacks.items[job->readbacks_sent];
        if (readback->commands > commands) {
            break;
        }
        size_t start;
        struct writer *writer = connection_begin_frame(connection, &start);
        writer_array(writer, 1);
        writer_uint(writer, job->readbacks_sent);
        connection_end_frame(
            connection, start,
            (struct frame_header){FRAME_DATA, .tag = job->tag, .bulk_size = readback->size});
        if (readback->size) {
            struct range data = {&job->areas[JOB_READBACK], readback->offset, readback->size};
            job->references++;
            outbox_attach(&connection->outbox, gpu_span_data(range_span(data)), data.size,
                          job_release, job);
        }
    }
}

static void send_completion(const struct job *job, const struct error *failure)
{
    struct connection *connection = &job->client->connection;
    if (failure) {
        connection_refuse(connection, job->tag, failure);
        return;
    }
    size_t start;
    struct writer *writer = connection_begin_done(connection, &start);
    writer_array(writer, 2);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    connection_end_done(connection, start, job->tag);
}

void job_complete(struct job *job, const struct error *failure)
{
    if (!job->client->connection.closing) {
        send_completion(job, failure);
    }
    list_remove(&job->link);
    release_objects(&job->arrays);
    job_release(job);
}

// A job as the GPU will run it.
#include "server/job/job.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/resource/kernel.h"

enum {
    // Finished jobs are kept for their arrays, so that a steady flow of small ones never allocates.
    MAX_SPARE_JOBS = 8192,
    MAX_SPARE_BYTES = 8192,
    MAX_UNIFORM_BYTES = 64 << 20,
    MAX_COMMANDS = 1 << 18,
    // Steps share scratch memory, and so wait for each other, only once they have used this much.
    UNSHARED_SCRATCH_BYTES = 1 << 20,
};

// Rough costs, which only have to tell microseconds from milliseconds.
#define HOST_NS_PER_BYTE 0.02
#define DEVICE_NS_PER_BYTE 0.001

static struct job *allocate(void)
{
    struct job *job = calloc(1, sizeof *job);
    for (int area = 0; job && area < JOB_AREAS; area++) {
        job->areas[area].resource.object.references = 1;
        job->areas[area].resource.on_host = area != JOB_SCRATCH && area != JOB_UNIFORMS;
        job->areas[area].resource.conflict_free = area != JOB_SCRATCH;
    }
    return job;
}

struct job *job_create(struct context *context, struct waiter *waiter, struct error *error)
{
    struct device *device = context->device;
    struct job *job = list_first(&device->spare_jobs, struct job, link);
    if (job) {
        list_remove(&job->link);
        device->spare_job_count--;
    } else if (!(job = allocate())) {
        error_no_memory(error);
        return NULL;
    }
    memset(job, 0, offsetof(struct job, arrays));
    list_init(&job->link);
    job->device = device;
    job->context = context;
    job->references = 1;
    job->waiter = waiter;
    job->error = error;
    job->deadline = UINT64_MAX;
    return job;
}

void job_reset(struct job *job)
{
    job->references = 1;
    job->deadline = UINT64_MAX;
    job->clear_ns = 0;
    job->gpu_ns = 0;
    job->is_stopped = false;
    job->commands_submitted = 0;
    job->readbacks_sent = 0;
}

static size_t array_bytes(const struct job_arrays *arrays)
{
    return arrays->commands.capacity * sizeof(struct command) +
           arrays->uses.capacity * sizeof(struct use) +
           arrays->readbacks.capacity * sizeof(struct readback) +
           arrays->snapshots.capacity * sizeof(struct snapshot) +
           arrays->failure_flags.capacity * sizeof(struct failure_flag) +
           arrays->payloads.capacity * sizeof(uint32_t) + arrays->uniforms.capacity;
}

static void job_free(struct job *job)
{
    free(job->arrays.commands.items);
    free(job->arrays.uses.items);
    free(job->arrays.readbacks.items);
    free(job->arrays.snapshots.items);
    free(job->arrays.failure_flags.items);
    free(job->arrays.payloads.items);
    free(job->arrays.uniforms.items);
    free(job);
}

void job_release_objects(struct job *job)
{
    struct job_arrays *arrays = &job->arrays;
    while (arrays->uses.count) {
        object_release(use_resource(&arrays->uses.items[--arrays->uses.count]));
    }
    while (arrays->commands.count) {
        object_release(arrays->commands.items[--arrays->commands.count].kernel);
    }
}

void job_discard(struct job *job)
{
    struct device *device = job->device;
    struct job_arrays *arrays = &job->arrays;
    job_release_objects(job);
    object_release(job->report);
    for (struct buffer *area = job->areas; area < job->areas + JOB_AREAS; area++) {
        if (area->resource.size) {
            pool_give(&device->pool, &area->slot);
            area->resource.size = 0;
            area->resource.needs_clear = false;
        }
    }
    if (device->spare_job_count == MAX_SPARE_JOBS || array_bytes(arrays) > MAX_SPARE_BYTES) {
        job_free(job);
        return;
    }
    arrays->readbacks.count = 0;
    arrays->snapshots.count = 0;
    arrays->failure_flags.count = 0;
    arrays->payloads.count = 0;
    arrays->uniforms.count = 0;
    list_prepend(&device->spare_jobs, &job->link);
    device->spare_job_count++;
}

void job_release(void *job)
{
    struct job *released = job;
    if (--released->references == 0) {
        bool is_kept = released->plan;
        account_charge_job(released->context->account, -released->bytes);
        released->operations->released(released);
        if (!is_kept) {
            job_discard(released);
        }
    }
}

void job_free_spares(struct device *device)
{
    list_for_each (struct job, job, &device->spare_jobs, link) {
        job_free(job);
    }
}

static void add_command(struct job *job, struct command command, const struct use *uses,
                        const void *payload, size_t payload_size)
{
    struct job_arrays *arrays = &job->arrays;
    if (job->error->status) {
        return;
    }
    if (arrays->commands.count == MAX_COMMANDS) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "the job's steps come to more than %d commands for the GPU", MAX_COMMANDS);
        return;
    }
    if (!array_reserve(&arrays->commands, 1) || !array_reserve(&arrays->uses, command.use_count) ||
        !array_reserve(&arrays->payloads, payload_size / 4 + 1)) {
        error_no_memory(job->error);
        return;
    }
    command.job = job;
    command.payload = arrays->payloads.count;
    if (payload_size) {
        memcpy(arrays->payloads.items + command.payload, payload, payload_size);
        arrays->payloads.count += payload_size / 4;
    }
    command.first_use = arrays->uses.count;
    job->cost_ns += JOB_COMMAND_NS;
    for (const struct use *use = uses; use < uses + command.use_count; use++) {
        const struct resource *resource = object_retain(use_resource(use));
        arrays->uses.items[arrays->uses.count++] = *use;
        job->uses_named |= resource->name != NULL;
        job->uses_shared |= (resource->on_host && resource->dedicated) || resource->is_exported;
        double ns_per_byte = resource->on_host ? HOST_NS_PER_BYTE : DEVICE_NS_PER_BYTE;
        double use_ns = (double)use_size(use) * ns_per_byte;
        command.bytes += (float)(use_ns / DEVICE_NS_PER_BYTE);
        // A client's kernel may touch any share of what it binds, so its cost is only measured.
        job->cost_ns += command.kernel ? 0 : use_ns;
        job->bus_ns += resource->on_host ? use_ns : 0;
        job->clear_ns += resource->needs_clear ? (double)resource->size * ns_per_byte : 0;
    }
    arrays->commands.items[arrays->commands.count++] = command;
    job->timed |= command.kernel != NULL;
    if (command.kernel) {
        object_retain(command.kernel);
        job->has_loops |= command.kernel->interface.checks_loops;
        job->has_suspects |= command.kernel->suspected;
    }
}

void job_fill(struct job *job, struct range to, uint32_t value)
{
    if (to.size) {
        add_command(job, (struct command){COMMAND_FILL, .use_count = 1}, &(struct use){to, true},
                    &value, sizeof value);
    }
}

void job_copy(struct job *job, struct range to, struct range from)
{
    if (job->error->status) {
        return;
    }
    uint64_t slice = from.size && job_crosses_bus(to, from) ? JOB_SLICE_BYTES : from.size;
    for (uint64_t done = 0; done < from.size && !job->error->status; done += slice) {
        uint64_t size = smaller(slice, from.size - done);
        const struct use uses[] = {{range_part(to, done, size), true},
                                   {range_part(from, done, size)}};
        add_command(job, (struct command){COMMAND_COPY, .use_count = 2}, uses, NULL, 0);
    }
}

void job_clear(struct job *job, struct use to, const uint32_t color[4])
{
    add_command(job, (struct command){COMMAND_CLEAR, .use_count = 1}, &to, color,
                4 * sizeof *color);
}

void job_copy_texels(struct job *job, const struct use sides[2], const struct gpu_box boxes[2])
{
    add_command(job, (struct command){COMMAND_COPY_TEXELS, .use_count = 2}, sides, boxes,
                2 * sizeof *boxes);
}

void job_draw(struct job *job, const struct use *uses, uint32_t use_count, const void *push,
              size_t push_size)
{
    job->bulk = true;
    job->draws = true;
    add_command(job, (struct command){COMMAND_DRAW, .use_count = use_count}, uses, push, push_size);
}

void job_launch(struct job *job, const struct launch *launch)
{
    const uint32_t *groups = launch->groups;
    struct command command = {
        .kind = launch->indirect ? COMMAND_DISPATCH_INDIRECT : COMMAND_DISPATCH,
        .use_count = launch->use_count,
        .groups = {groups[0], groups[1], groups[2]},
        .program = launch->program,
        .kernel = launch->kernel,
    };
    // Nobody knows how long an indirect dispatch will take.
    job->bulk |= launch->indirect;
    if (launch->indirect || (groups[0] && groups[1] && groups[2])) {
        add_command(job, command, launch->uses, launch->push, launch->push_size);
    }
}

static struct range extend(struct job *job, enum job_area which, uint64_t size, uint64_t limit)
{
    static const char *const names[] = {
        [JOB_UPLOAD] = "writes", [JOB_UNIFORMS] = "uniform blocks", [JOB_READBACK] = "reads"};
    struct buffer *area = &job->areas[which];
    if (size > limit - area->resource.size) {
        error_set(job->error, STATUS_OVER_LIMIT,
                  "a job's %s may come to %" PRIu64 " bytes, and this one's come to %" PRIu64
                  " or more",
                  names[which], limit, area->resource.size + size);
        size = 0;
    }
    area->resource.size += size;
    return (struct range){area, area->resource.size - size, size};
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
        job->has_new_uniforms = true;
    }
    return range;
}

struct range job_scratch(struct job *job, uint64_t size)
{
    struct buffer *area = &job->areas[JOB_SCRATCH];
    struct range range = {area, job->scratch_used, size};
    job->scratch_used += round_up(size, POOL_ALIGNMENT);
    area->resource.size = larger(area->resource.size, job->scratch_used);
    return range;
}

void job_end_step(struct job *job)
{
    if (job->scratch_used > UNSHARED_SCRATCH_BYTES) {
        job->scratch_used = 0;
    }
}

struct range job_begin_readback(struct job *job, uint64_t size)
{
    return extend(job, JOB_READBACK, size, LIMIT_BULK_BYTES);
}

void job_end_readback(struct job *job, struct range readback)
{
    struct readback *added = array_push(&job->arrays.readbacks);
    if (added) {
        *added = (struct readback){readback.offset, readback.size, job->arrays.commands.count};
    } else {
        error_no_memory(job->error);
    }
}

struct range job_snapshot(struct job *job, uint64_t size)
{
    struct buffer *area = &job->areas[JOB_READBACK];
    area->resource.size = round_up(area->resource.size, POOL_ALIGNMENT) + size;
    return (struct range){area, area->resource.size - size, size};
}

enum status job_check_binding(const struct job *job, struct range range)
{
    const struct gpu_info *device = job->device->info;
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

static enum status take_memory(struct job *job)
{
    uint64_t scratch = job->areas[JOB_SCRATCH].resource.size;
    if (scratch > UNSHARED_SCRATCH_BYTES &&
        account_check(job->context->account, scratch, job->error)) {
        return error_within(job->error, "the job's scratch memory");
    }
    for (struct buffer *area = &job->areas[JOB_UPLOAD + 1]; area < job->areas + JOB_AREAS; area++) {
        enum gpu_place place = area->resource.on_host ? GPU_HOST : GPU_DEVICE;
        place = area == &job->areas[JOB_UNIFORMS] ? GPU_MAPPED : place;
        if (area->resource.size && allocator_take(job->device, job->waiter, place,
                                                  area->resource.size, &area->slot, job->error)) {
            return job->error->status;
        }
    }
    job->has_memory = true;
    // A step writes its scratch before reading it, unless the client changes the input meanwhile.
    // A plan's later runs can find nothing there but what its earlier ones wrote.
    job->areas[JOB_SCRATCH].resource.needs_clear = scratch > 0 && job->uses_shared;
    return STATUS_OK;
}

enum status job_allocate(struct job *job)
{
    if (!job->has_memory) {
        job->bytes = array_bytes(&job->arrays);
        for (int area = 0; area < JOB_AREAS; area++) {
            job->bytes += job->areas[area].resource.size;
        }
    }
    if (account_check_job(job->context->account, job->bytes, job->error)) {
        return error_within(job->error, "the job's own memory");
    }
    if (!job->has_memory && take_memory(job)) {
        return job->error->status;
    }
    account_charge_job(job->context->account, job->bytes);
    if (job->has_new_uniforms) {
        job->has_new_uniforms = false;
        memcpy(gpu_span_data(job->areas[JOB_UNIFORMS].slot.span), job->arrays.uniforms.items,
               job->arrays.uniforms.count);
    }
    return STATUS_OK;
}

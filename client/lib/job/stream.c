// Streams: one request whose replies are frames.
//
// A frame's reads are held back until its tick. Only the tick names the job they are from, and the
// caller's memory must not hold half of one frame and half of the next when kiln_dispatch returns.
#include <inttypes.h>
#include <stdlib.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/core/report.h"
#include "client/lib/job/credit.h"
#include "client/lib/job/encode.h"
#include "client/lib/job/mirror.h"
#include "client/lib/job/range.h"
#include "proto/protocol.h"

// How far the daemon may run ahead of a client that takes every frame. More hides the client's
// pauses, and holds more of the daemon's memory.
enum {
    WINDOW_BYTES = 32 << 20,
    NARROWEST_WINDOW = 2,
    WIDEST_WINDOW = 64,
};

// Holds one read of the coming frame, and has room for that read of any of the jobs.
struct slot {
    ARRAY(uint8_t) bytes;
};

typedef ARRAY(struct readback) readback_list;

struct kiln_stream {
    kiln_client *client;
    kiln_stream_desc desc; // without its jobs
    uint32_t tag;
    bool stopped;
    uint32_t window;
    uint32_t used_credit; // credit that has not been granted again
    ARRAY(struct slot) slots;
    readback_list reads[]; // of each job
};

static void stream_free(kiln_stream *stream)
{
    for (size_t i = 0; i < stream->slots.count; i++) {
        free(stream->slots.items[i].bytes.items);
    }
    for (size_t i = 0; i < stream->desc.job_count; i++) {
        free(stream->reads[i].items);
    }
    free(stream->slots.items);
    free(stream);
}

static enum status check_job(const kiln_client *client, const kiln_job *job, struct error *error)
{
    if (!job || job->client != client) {
        return error_set(error, STATUS_INVALID, "it is NULL, or belongs to another client");
    }
    if (encode_check(job, error)) {
        return error->status;
    }
    if (!job->prepared) {
        return error_set(error, STATUS_INVALID, "it is not prepared: call kiln_job_prepare");
    }
    for (size_t i = 0; i < job->steps.count; i++) {
        if (job->steps.items[i]->kind == STEP_WRITE) {
            return error_set(error, STATUS_INVALID,
                             "step %zu is a write: submit that in a job of its own", i);
        }
    }
    if (mirror_is_needed(job)) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "it uses a shared buffer, and this daemon cannot share memory: use a "
                         "plain buffer and a read");
    }
    return STATUS_OK;
}

static enum status check_jobs(const kiln_client *client, const kiln_stream_desc *desc,
                              struct error *error)
{
    if (!desc->jobs || !desc->job_count) {
        return error_set(error, STATUS_INVALID, "a stream needs at least one job");
    }
    if (desc->on && desc->on->object.client != client) {
        return error_set(error, STATUS_INVALID, "the stage's buffer belongs to another client");
    }
    if (desc->on && object_check(&desc->on->object, error)) {
        return error_within(error, "the stage");
    }
    if (desc->job_count > LIMIT_STREAM_JOBS) {
        return error_set(error, STATUS_OVER_LIMIT, "a stream may have %d jobs, not %zu",
                         LIMIT_STREAM_JOBS, desc->job_count);
    }
    for (size_t i = 0; i < desc->job_count; i++) {
        if (check_job(client, desc->jobs[i], error)) {
            return error_within(error, "job %zu of the stream", i);
        }
    }
    return STATUS_OK;
}

// False when out of memory.
static bool add_read(kiln_stream *stream, readback_list *reads, const kiln_step *step)
{
    size_t size = range_size(step->arguments.items[0]);
    if (reads->count == stream->slots.count) {
        if (!array_reserve(&stream->slots, 1)) {
            return false;
        }
        stream->slots.items[stream->slots.count++] = (struct slot){0};
    }
    if (!array_reserve(&stream->slots.items[reads->count].bytes, size + 1) ||
        !array_reserve(reads, 1)) {
        return false;
    }
    reads->items[reads->count++] =
        (struct readback){step->data, step->receive, stream->desc.user, size};
    return true;
}

static uint32_t choose_window(const kiln_stream *stream)
{
    if (stream->desc.newest) {
        return 1; // a second frame would only grow stale in the socket
    }
    size_t frame = 1;
    for (size_t i = 0; i < stream->slots.count; i++) {
        frame += stream->slots.items[i].bytes.capacity;
    }
    size_t window = WINDOW_BYTES / frame;
    if (window < NARROWEST_WINDOW) {
        return NARROWEST_WINDOW;
    }
    return window < WIDEST_WINDOW ? (uint32_t)window : WIDEST_WINDOW;
}

static kiln_stream *stream_create(kiln_client *client, const kiln_stream_desc *desc,
                                  struct error *error)
{
    kiln_stream *stream = calloc(1, sizeof *stream + desc->job_count * sizeof *stream->reads);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    stream->client = client;
    stream->desc = *desc;
    stream->desc.jobs = NULL;
    for (size_t i = 0; i < desc->job_count; i++) {
        const kiln_job *job = desc->jobs[i];
        for (size_t j = 0; j < job->steps.count; j++) {
            const kiln_step *step = job->steps.items[j];
            if (step->kind == STEP_READ && !add_read(stream, &stream->reads[i], step)) {
                stream_free(stream);
                error_no_memory(error);
                return NULL;
            }
        }
    }
    stream->window = choose_window(stream);
    return stream;
}

static void write_clocks(struct writer *writer, const kiln_job *job)
{
    writer_array(writer, job->clock_arguments.count * 3);
    for (size_t i = 0; i < job->clock_arguments.count; i++) {
        const kiln_argument *argument = job->clock_arguments.items[i];
        writer_uint(writer, argument->step->index);
        writer_uint(writer, argument->index);
        writer_string(writer, argument->clock);
    }
}

static void write_stream(struct request *request, const kiln_stream_desc *desc, uint32_t credit)
{
    struct writer *writer = request->writer;
    writer_map(writer, desc->on ? 7 : 6);
    if (desc->on) {
        writer_field_uint(writer, "on", desc->on->object.id);
        request_hold(request, &desc->on->object);
    }
    writer_field_uint(writer, "credit", credit);
    writer_field_uint(writer, "frames", desc->frames);
    writer_field_bool(writer, "newest", desc->newest);
    writer_string(writer, "rate");
    writer_double(writer, desc->rate);
    writer_string(writer, "timestep");
    writer_double(writer, desc->timestep);
    writer_field_array(writer, "runs", desc->job_count);
    for (size_t i = 0; i < desc->job_count; i++) {
        const kiln_job *job = desc->jobs[i];
        writer_array(writer, 3);
        writer_uint(writer, job->prepared->id);
        encode_changes(writer, job);
        write_clocks(writer, job);
        request_hold(request, job->prepared);
        encode_hold_objects(request, job);
    }
}

void kiln_stream_stop(kiln_stream *stream)
{
    if (stream && !stream->stopped) {
        stream->stopped = true;
        credit_stop(stream->client, stream->tag);
    }
}

static uint8_t *place_data(void *subject, uint64_t index, size_t size, struct error *error)
{
    kiln_stream *stream = subject;
    struct slot *slot = index < stream->slots.count ? &stream->slots.items[index] : NULL;
    if (!slot || slot->bytes.count || size > slot->bytes.capacity) {
        error_set(error, STATUS_MALFORMED,
                  "%zu bytes for read %" PRIu64 " of a stream, which were not asked for", size,
                  index);
        return NULL;
    }
    slot->bytes.count = size;
    return slot->bytes.items;
}

static void deliver(kiln_stream *stream, const readback_list *reads, uint64_t frame,
                    const kiln_result *result)
{
    kiln_client *client = stream->client;
    client->connection.deliveries += !stream->stopped;
    client->connection.in_callback = true;
    for (size_t i = 0; i < reads->count && !stream->stopped; i++) {
        const struct readback *read = &reads->items[i];
        const uint8_t *bytes = stream->slots.items[i].bytes.items;
        if (read->receive) {
            read->receive(read->user, bytes, read->size);
        } else if (read->size) {
            memcpy(read->data, bytes, read->size);
        }
    }
    if (stream->desc.frame && !stream->stopped) {
        stream->desc.frame(stream->desc.user, frame, result);
    }
    client->connection.in_callback = false;
}

static enum status take_tick(void *subject, const msgpack_object *tick, struct error *error)
{
    kiln_stream *stream = subject;
    uint64_t frame = value_uint(message_item(tick, 0, "frame"), UINT64_MAX, error);
    kiln_result result = {
        .message = "",
        .queue_ns = value_uint_or(message_item(tick, 1, "queue_ns"), 0, UINT64_MAX, error),
        .gpu_ns = value_uint_or(message_item(tick, 2, "gpu_ns"), 0, UINT64_MAX, error),
        .version = value_uint_or(message_item(tick, 3, "version"), 0, UINT64_MAX, error),
        .missed = value_uint_or(message_item(tick, 5, "missed"), 0, UINT64_MAX, error),
    };
    const readback_list *reads = &stream->reads[frame % stream->desc.job_count];
    for (size_t i = 0; i < stream->slots.count; i++) {
        size_t *arrived = &stream->slots.items[i].bytes.count;
        size_t wanted = i < reads->count ? reads->items[i].size : 0;
        if (*arrived != wanted) {
            error_set(error, STATUS_MALFORMED,
                      "read %zu of frame %" PRIu64 " has %zu bytes, not %zu", i, frame, *arrived,
                      wanted);
        }
        *arrived = 0;
    }
    if (error->status) {
        return error->status;
    }
    report_attach(&result, request_find(&stream->client->requests, stream->tag)->report);
    deliver(stream, reads, frame, &result);
    if (!stream->stopped && ++stream->used_credit >= stream->window / 2) {
        credit_grant(stream->client, stream->tag, stream->used_credit);
        stream->used_credit = 0;
    }
    return STATUS_OK;
}

static void stream_done(void *user, const kiln_result *result)
{
    kiln_stream *stream = user;
    stream->stopped = true;
    if (stream->desc.done) {
        stream->desc.done(stream->desc.user, result);
    }
    stream_free(stream);
}

static kiln_stream *start(kiln_client *client, const kiln_stream_desc *desc, struct error *error)
{
    kiln_stream *stream = stream_create(client, desc, error);
    if (!stream) {
        return NULL;
    }
    struct request *request =
        request_begin(&client->requests, desc->on ? FRAME_STAGE : FRAME_STREAM, error);
    if (request) {
        static const struct stream_handlers handlers = {place_data, take_tick};
        request->stream = &handlers;
        request->subject = stream;
        stream->tag = request->tag;
        write_stream(request, desc, stream->window);
    }
    if (!request || request_queue(request, stream_done, stream, error)) {
        stream_free(stream);
        return NULL;
    }
    return stream;
}

// A frame that is skipped would take its findings or its times with it.
static bool needs_every_frame(const kiln_stream_desc *desc)
{
    bool needs = false;
    for (size_t i = 0; i < desc->job_count; i++) {
        const kiln_job *job = desc->jobs[i];
        needs |= job->profiled;
        for (size_t j = 0; j < job->steps.count; j++) {
            needs |= job->steps.items[j]->kernel && job->steps.items[j]->kernel->is_sanitized;
        }
    }
    return needs;
}

kiln_status kiln_stream_start(kiln_client *client, const kiln_stream_desc *desc,
                              kiln_stream **stream)
{
    struct error error = {0};
    kiln_stream_desc copy = {0};
    kiln_stream *started = NULL;
    if (!client_may_queue(client, &error) && !descriptor_copy(&copy, sizeof copy, desc, &error) &&
        !check_jobs(client, &copy, &error)) {
        copy.newest &= !needs_every_frame(&copy);
        started = start(client, &copy, &error);
    }
    if (stream) {
        *stream = started;
    }
    return client_report(client, &error);
}

// Streams: prepared jobs that the daemon runs again and again by itself.
#include "server/session/stream.h"

#include <math.h>
#include <stdlib.h>

#include "server/session/delivery.h"
#include "server/session/stream_run.h"

enum {
    // Frames that are running or being sent. More of them share a submit, and take more memory.
    MOST_FRAMES = 32,
    MOST_BYTES = 64 << 20,
    // With more than this on the GPU, the newest frame would be older by the time that it is seen.
    MOST_NEWEST_RUNNING = 2,
};

// How far behind its pace a stream may be and still catch up, in seconds. It covers the lateness of
// timers; after a longer stall, the frames that were not run in it are not made up for.
#define PACE_SLACK 0.004

struct stream {
    struct waiter waiter;
    struct link link;
    struct link woken_link;
    struct client *client;
    uv_timer_t pace;
    uint32_t tag;

    struct stream_run runs[LIMIT_STREAM_JOBS];
    size_t run_count;
    uint64_t frames;
    double rate;
    double timestep;
    bool newest;

    double due; // when the next frame may start, in seconds
    uint64_t next_frame;
    uint64_t credit;
    size_t running;
    size_t alive;
    uint64_t bytes;
    struct job *kept; // the newest frame, while it waits for credit
    bool stopped;
    bool answered;
};

static void wake(struct stream *stream)
{
    list_append(&stream->client->server->woken_streams, &stream->woken_link);
}

static void on_resume(struct waiter *waiter)
{
    wake(container_of(waiter, struct stream, waiter));
}

static void on_pace(uv_timer_t *timer)
{
    wake(container_of(timer, struct stream, pace));
}

static void destroy(struct stream *stream)
{
    for (size_t i = 0; i < stream->run_count; i++) {
        stream_run_free(&stream->runs[i]);
    }
    client_release(stream->client);
    free(stream);
}

static void on_closed(uv_handle_t *handle)
{
    destroy(container_of(handle, struct stream, pace));
}

static void answer(struct stream *stream, const struct error *failure)
{
    struct connection *connection = &stream->client->connection;
    if (!stream->answered && !connection->closing) {
        if (failure->status) {
            connection_refuse(connection, stream->tag, failure);
        } else {
            size_t start;
            writer_nil(connection_begin_done(connection, &start));
            connection_end_done(connection, start, stream->tag);
        }
    }
    stream->answered = true;
}

static void fail_frame(struct job *job, const struct error *failure)
{
    struct stream *stream = job->submitter;
    delivery_count(stream->client, job, failure);
    answer(stream, failure);
    stream->stopped = true;
    wake(stream);
}

static void keep(struct stream *stream, struct job *job)
{
    struct job *old = stream->kept;
    stream->kept = job;
    if (old) {
        job_release(old);
    }
}

static void send_frame(const struct stream *stream, struct job *job)
{
    struct connection *connection = &stream->client->connection;
    delivery_send_reads(stream->client, job, SIZE_MAX);
    size_t start;
    struct writer *writer = connection_begin_frame(connection, &start);
    writer_array(writer, 3);
    writer_uint(writer, job->frame);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    connection_end_frame(connection, start, (struct frame_header){FRAME_TICK, .tag = job->tag});
}

static void complete_frame(struct job *job, const struct error *failure)
{
    struct stream *stream = job->submitter;
    job_release_objects(job);
    if (failure) {
        fail_frame(job, failure);
    } else {
        delivery_count(stream->client, job, NULL);
    }
    stream->running--;
    wake(stream);
    if (stream->newest) {
        keep(stream, job);
        return;
    }
    if (!stream->answered && !stream->client->connection.closing) {
        send_frame(stream, job);
    }
    job_release(job);
}

static void release_frame(struct job *job)
{
    struct stream *stream = job->submitter;
    stream->alive--;
    stream->bytes -= job->bytes;
    wake(stream);
}

static const struct job_operations frame_operations = {
    .complete = complete_frame, .abandon = fail_frame, .released = release_frame};

static bool can_deliver(const struct stream *stream)
{
    const struct connection *connection = &stream->client->connection;
    return stream->credit && !connection->closing && !connection_is_backlogged(connection);
}

static bool has_more(const struct stream *stream)
{
    return !stream->stopped && !stream->waiter.failure.status &&
           (!stream->frames || stream->next_frame < stream->frames);
}

static bool has_room(const struct stream *stream)
{
    // However large they are, one frame may be sent and one kept while a third runs.
    bool fits = stream->alive < 3 || (stream->alive < MOST_FRAMES && stream->bytes < MOST_BYTES);
    return fits && (stream->newest ? stream->running < MOST_NEWEST_RUNNING : can_deliver(stream));
}

static double seconds_now(void)
{
    return (double)uv_hrtime() / 1e9;
}

static bool is_due(struct stream *stream)
{
    double early = stream->rate > 0 ? stream->due - seconds_now() : 0;
    if (early > 0) {
        uv_timer_start(&stream->pace, on_pace, (uint64_t)ceil(fmin(early, 1e6) * 1e3), 0);
    }
    return early <= 0;
}

static void start_frame(struct stream *stream)
{
    struct error *error = &stream->waiter.failure;
    struct job *job = job_create(&stream->client->context, &stream->waiter, error);
    if (!job) {
        return;
    }
    job->operations = &frame_operations;
    job->submitter = stream;
    job->tag = stream->tag;
    job->frame = stream->next_frame;
    if (stream_run_expand(&stream->runs[job->frame % stream->run_count], job, stream->timestep) ||
        delivery_submit(stream->client, job)) {
        job_discard(job);
        error->status = error->status == STATUS_BUSY ? STATUS_OK : error->status;
        return;
    }
    if (stream->rate > 0) {
        double slack = stream->next_frame ? PACE_SLACK : 0;
        stream->due = fmax(stream->due, seconds_now() - slack) + 1 / stream->rate;
    }
    stream->next_frame++;
    stream->credit -= !stream->newest;
    stream->running++;
    stream->alive++;
    stream->bytes += job->bytes;
}

static void advance(struct stream *stream)
{
    if (stream->kept && !stream->stopped && can_deliver(stream)) {
        stream->credit--;
        send_frame(stream, stream->kept);
        keep(stream, NULL);
    } else if (stream->stopped) {
        keep(stream, NULL);
    }
    while (has_more(stream) && !waiter_is_waiting(&stream->waiter) && has_room(stream) &&
           is_due(stream)) {
        start_frame(stream);
    }
    if (has_more(stream) || stream->running || stream->kept) {
        return;
    }
    answer(stream, &stream->waiter.failure);
    if (stream->alive == 0) {
        list_remove(&stream->link);
        list_remove(&stream->woken_link);
        list_remove(&stream->waiter.link);
        uv_close((uv_handle_t *)&stream->pace, on_closed);
    }
}

void stream_advance_all(struct server *server)
{
    struct stream *stream;
    while ((stream = list_first(&server->woken_streams, struct stream, woken_link))) {
        list_remove(&stream->woken_link);
        advance(stream);
    }
}

size_t stream_count(const struct client *client)
{
    size_t count = 0;
    list_for_each (struct stream, stream, &client->streams, link) {
        count += !stream->answered;
    }
    return count;
}

void stream_wake_all(struct client *client)
{
    list_for_each (struct stream, stream, &client->streams, link) {
        wake(stream);
    }
}

void stream_end_all(struct client *client)
{
    list_for_each (struct stream, stream, &client->streams, link) {
        list_remove(&stream->waiter.link); // or its task's end would overwrite the refusal
        if (has_more(stream)) {
            error_set(&stream->waiter.failure, STATUS_NOT_RUN,
                      "the daemon stopped before the stream's end");
        }
        stream->stopped = true;
        wake(stream);
    }
}

static double read_amount(const msgpack_object *message, const char *key, struct error *error)
{
    struct value value = message_field(message, key);
    double amount = value.object ? value_number(value, error) : 0;
    if (!isfinite(amount)) {
        error_set(error, STATUS_INVALID, "'%s' must be finite", key);
    }
    return amount;
}

static enum status read_stream(struct stream *stream, const msgpack_object *message,
                               struct error *error)
{
    if (stream_count(stream->client) == LIMIT_STREAMS) {
        error_set(error, STATUS_OVER_LIMIT, "a connection may have %d streams", LIMIT_STREAMS);
    }
    stream->credit = value_uint(message_field(message, "credit"), UINT32_MAX, error);
    stream->frames = value_uint_or(message_field(message, "frames"), 0, UINT64_MAX, error);
    stream->rate = read_amount(message, "rate", error);
    stream->timestep = read_amount(message, "timestep", error);
    stream->newest = value_flag(message_field(message, "newest"), error);
    msgpack_object_array runs =
        value_array(message_field(message, "runs"), LIMIT_STREAM_JOBS, error);
    if (runs.size == 0 || stream->rate < 0) {
        error_set(error, STATUS_INVALID, "a stream needs 'runs', and a 'rate' of 0 or more");
    }
    for (size_t i = 0; i < runs.size && !error->status; i++) {
        stream_run_read(&stream->runs[stream->run_count++], stream->client, &runs.ptr[i], error);
    }
    return error->status;
}

enum status stream_request(const struct request *request, struct error *error)
{
    struct client *client = request->client;
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        return error_no_memory(error);
    }
    stream->client = client;
    client->references++;
    if (read_stream(stream, request->message, error)) {
        destroy(stream);
        return error->status;
    }
    stream->tag = request->frame->header.tag;
    waiter_init(&stream->waiter, &client->server->device.tasks, on_resume);
    uv_timer_init(client->server->device.tasks.loop, &stream->pace);
    list_init(&stream->link);
    list_init(&stream->woken_link);
    list_append(&client->streams, &stream->link);
    // At once, so that its first frames come before the client's next job.
    advance(stream);
    return STATUS_OK;
}

// Grants credit to the stream that a request names, or stops it.
static enum status steer(const struct request *request, uint64_t credit, bool stop,
                         struct error *error)
{
    uint64_t tag = value_uint(message_item(request->message, 0, "tag"), UINT32_MAX, error);
    if (error->status) {
        return error->status;
    }
    list_for_each (struct stream, stream, &request->client->streams, link) {
        if (stream->tag == tag) {
            stream->credit += credit;
            stream->stopped |= stop;
            wake(stream);
        }
    }
    return request_succeed(request);
}

enum status stream_credit_request(const struct request *request, struct error *error)
{
    uint64_t credit = value_uint(message_item(request->message, 1, "count"), UINT32_MAX, error);
    return steer(request, credit, false, error);
}

enum status stream_stop_request(const struct request *request, struct error *error)
{
    return steer(request, 0, true, error);
}

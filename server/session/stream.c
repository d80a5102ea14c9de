// Streams: starting their frames, delivering them, and ending.
#include "server/session/stream.h"

#include <math.h>
#include <stdlib.h>

#include "server/job/failure_flag.h"
#include "server/named/rebind.h"
#include "server/ops/transfer/touch.h"
#include "server/ops/transfer/transfer.h"
#include "server/resource/description.h"
#include "server/session/delivery.h"

enum {
    // Frames that are running or being sent. More of them share a submit, and take more memory.
    MOST_FRAMES = 32,
    // A watch misses versions where a stream would only wait, so it may hold more small ones.
    MOST_WATCHED_FRAMES = 256,
    MOST_BYTES = 64 << 20,
    // With more than this on the GPU, the newest frame would be older by the time that it is seen.
    MOST_NEWEST_RUNNING = 2,
};

// How far behind its pace a stream may be and still catch up, in seconds. It covers the lateness of
// timers; the frames that a longer stall has cost are not made up for.
#define PACE_SLACK 0.004

void stream_wake(struct stream *stream)
{
    list_append(&stream->client->server->woken_streams, &stream->woken_link);
}

static void on_resume(struct waiter *waiter)
{
    stream_wake(container_of(waiter, struct stream, waiter));
}

static void on_pace(uv_timer_t *timer)
{
    stream_wake(container_of(timer, struct stream, pace));
}

static void on_version(struct subscription *subscription)
{
    stream_wake(container_of(subscription, struct stream, subscription));
}

// Whether frames run without credit, of which only the latest is then kept. A stage that reads
// nothing has no reason to wait for its client.
static bool outruns_client(const struct stream *stream)
{
    return stream->kind != STREAM_WATCH &&
           (stream->newest || (stream->kind == STREAM_STAGE && !stream->reads));
}

// ---- Frames

// NULL in a plain stream.
static struct version *version_of(const struct stream *stream, const struct job *job)
{
    list_for_each (struct version, version, &stream->versions, link) {
        if (version->frame == job->frame) {
            return version;
        }
    }
    return NULL;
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

static void send_frame(const struct stream *stream, struct job *job)
{
    struct connection *connection = &stream->client->connection;
    const struct version *version = version_of(stream, job);
    delivery_send_reads(stream->client, job, SIZE_MAX);
    delivery_send_report(stream->client, job);
    size_t start;
    struct writer *writer = connection_begin_frame(connection, &start);
    writer_array(writer, 3 + (version ? 3 : 0) + (stream->kind == STREAM_WATCH));
    writer_uint(writer, job->frame);
    writer_uint(writer, job->queue_ns);
    writer_uint(writer, job->gpu_ns);
    if (version) {
        writer_uint(writer, version->number);
        writer_uint(writer, version->changed_ns);
        writer_uint(writer, version->missed);
        if (stream->kind == STREAM_WATCH) {
            description_write(version->resource, writer);
        }
    }
    connection_end_frame(connection, start, (struct frame_header){FRAME_TICK, .tag = job->tag});
}

// For a frame that has been sent, or never will be. Accepts NULL.
static void drop_frame(struct stream *stream, struct job *job)
{
    struct version *version = job ? version_of(stream, job) : NULL;
    if (version) {
        version_free(version);
    }
    if (job) {
        job_release(job);
    }
}

static void keep(struct stream *stream, struct job *job)
{
    struct job *old = stream->kept;
    stream->kept = job;
    drop_frame(stream, old);
}

static bool can_deliver(const struct stream *stream)
{
    const struct connection *connection = &stream->client->connection;
    return stream->credit > 0 && !connection->closing && !connection_is_backlogged(connection);
}

static void send_kept(struct stream *stream)
{
    if (stream->kept && !stream->stopped && can_deliver(stream)) {
        stream->credit--;
        send_frame(stream, stream->kept);
        keep(stream, NULL);
    }
}

static bool may_start_frame(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        if (use_resource(&job->arrays.uses.items[i])->is_moving) {
            return false;
        }
    }
    return true;
}

static void on_frame_started(struct job *job)
{
    struct stream *stream = job->submitter;
    struct version *version = version_of(stream, job);
    if (version) {
        subscription_start(&stream->subscription, version);
        stream_wake(stream);
    }
}

static void fail_frame(struct job *job, const struct error *failure)
{
    struct stream *stream = job->submitter;
    delivery_count(stream->client, job, failure);
    answer(stream, failure);
    stream->stopped = true;
    stream_wake(stream);
}

static void complete_frame(struct job *job, const struct error *failure)
{
    failure = failure ? failure : failure_flag_find(job);
    struct stream *stream = job->submitter;
    job_release_objects(job);
    if (failure) {
        fail_frame(job, failure);
    } else {
        delivery_count(stream->client, job, NULL);
    }
    stream->client->context.gpu_ns += stream->context.gpu_ns;
    stream->context.gpu_ns = 0;
    stream->running--;
    stream_wake(stream);
    if (outruns_client(stream) && !failure) {
        if (!stream->newest) {
            send_kept(stream);
        }
        keep(stream, job);
        return;
    }
    if (!stream->answered && !stream->client->connection.closing) {
        send_frame(stream, job);
    }
    drop_frame(stream, job);
}

static void release_frame(struct job *job)
{
    struct stream *stream = job->submitter;
    stream->alive--;
    stream->bytes -= job->bytes;
    stream->lacks_memory = false;
    stream_wake(stream);
}

static const struct job_operations frame_operations = {
    .may_start = may_start_frame,
    .started = on_frame_started,
    .complete = complete_frame,
    .abandon = fail_frame,
    .released = release_frame,
};

// Even without data a watch runs a job, since that ends only once the version is complete.
static enum status expand_watch(const struct stream *stream, struct job *job,
                                struct resource *resource)
{
    const struct argument whole = argument_whole(resource);
    touch_use(job, argument_use(&whole, false));
    if (stream->reads) {
        transfer_read(job, whole);
    }
    return error_within(job->error, "buffer '%s'", stream->subscription.name);
}

static enum status expand(struct stream *stream, struct job *job, const struct version *version)
{
    if (version && stream->kind == STREAM_WATCH) {
        return expand_watch(stream, job, version->resource);
    }
    struct stream_run *run = &stream->runs[job->frame % stream->run_count];
    if (!stream_run_expand(run, job, stream->timestep) && version &&
        !rebind_job(job, version->resource)) {
        subscription_check_loop(&stream->subscription, job);
    }
    return job->error->status;
}

static double seconds_now(void)
{
    return (double)uv_hrtime() / 1e9;
}

static void count_frame(struct stream *stream, const struct job *job)
{
    if (stream->rate > 0) {
        // A stage may have rested for want of a version, which is not lateness.
        double slack = stream->next_frame && stream->kind == STREAM_PLAIN ? PACE_SLACK : 0;
        stream->due = fmax(stream->due, seconds_now() - slack) + 1 / stream->rate;
    }
    if (stream->kind == STREAM_WATCH) {
        uint64_t size = stream->reads ? job->arrays.readbacks.items[0].size : 0;
        stream->credit -= (int64_t)watch_credit_for(size);
    } else {
        stream->credit -= !outruns_client(stream);
    }
    stream->next_frame++;
    stream->running++;
    stream->alive++;
    stream->bytes += job->bytes;
}

// A lack of memory only delays a stream that will have some back when its frames have been sent.
static void excuse_failure(struct stream *stream, struct error *error)
{
    if (error->status == STATUS_NO_MEMORY && stream->alive > (stream->kept != NULL)) {
        stream->lacks_memory = true;
        list_for_each (struct version, version, &stream->subscription.due, link) {
            subscription_skip(&stream->subscription, version);
        }
    } else if (error->status != STATUS_BUSY) {
        return;
    }
    error->status = STATUS_OK;
}

static void start_frame(struct stream *stream)
{
    struct error *error = &stream->waiter.failure;
    bool is_plain = stream->kind == STREAM_PLAIN;
    struct version *version =
        is_plain ? NULL : subscription_next(&stream->subscription, &stream->waiter, error);
    struct context *context = is_plain ? &stream->client->context : &stream->context;
    struct job *job = is_plain || version ? job_create(context, &stream->waiter, error) : NULL;
    if (!job) {
        excuse_failure(stream, error);
        return;
    }
    job->operations = &frame_operations;
    job->submitter = stream;
    job->tag = stream->tag;
    job->frame = stream->next_frame;
    if (expand(stream, job, version) || delivery_submit(stream->client, job)) {
        job_discard(job);
        excuse_failure(stream, error);
        return;
    }
    if (version) {
        version->frame = job->frame;
        list_append(&stream->versions, &version->link);
    }
    count_frame(stream, job);
}

// ---- Turns

static bool has_more(const struct stream *stream)
{
    return !stream->stopped && !stream->waiter.failure.status &&
           !stream->subscription.failure.status &&
           (!stream->frames || stream->next_frame < stream->frames);
}

// Whether another frame may start after `promised` more have.
static bool has_room(const struct stream *stream, size_t promised)
{
    // However large they are, one frame may be sent and one kept while a third runs.
    size_t alive = stream->alive + promised;
    size_t most = stream->kind == STREAM_WATCH ? MOST_WATCHED_FRAMES : MOST_FRAMES;
    if (stream->lacks_memory || (alive >= 3 && (alive >= most || stream->bytes >= MOST_BYTES))) {
        return false;
    }
    if (outruns_client(stream)) {
        return !stream->newest || stream->running < MOST_NEWEST_RUNNING;
    }
    return can_deliver(stream) && stream->credit > (int64_t)promised;
}

static bool has_room_for_version(const struct subscription *subscription)
{
    const struct stream *stream = container_of(subscription, struct stream, subscription);
    size_t due = 0;
    list_for_each (struct version, version, &subscription->due, link) {
        due++;
    }
    return has_more(stream) && has_room(stream, due);
}

static bool is_due(struct stream *stream)
{
    double early = stream->rate > 0 ? stream->due - seconds_now() : 0;
    if (early > 0) {
        uv_timer_start(&stream->pace, on_pace, (uint64_t)ceil(fmin(early, 1e6) * 1e3), 0);
    }
    return early <= 0;
}

static bool wants_frame(struct stream *stream)
{
    // A version that is due has had its room already, and may be holding up a producer.
    if (!list_is_empty(&stream->subscription.due)) {
        return true;
    }
    // A frame that has not started will see the newest version, so none is put behind it.
    bool has_version = stream->subscription.is_behind && list_is_empty(&stream->context.waiting);
    return (stream->kind == STREAM_PLAIN || has_version) && has_room(stream, 0) && is_due(stream);
}

static void on_closed(uv_handle_t *handle)
{
    stream_destroy(container_of(handle, struct stream, pace));
}

static void advance(struct stream *stream)
{
    send_kept(stream);
    if (stream->stopped) {
        keep(stream, NULL);
    }
    while (has_more(stream) && !waiter_is_waiting(&stream->waiter) && wants_frame(stream)) {
        start_frame(stream);
    }
    if (has_more(stream)) {
        return;
    }
    subscription_close(&stream->subscription);
    if (stream->running || stream->kept) {
        return;
    }
    const struct error *failure = &stream->waiter.failure;
    answer(stream, failure->status ? failure : &stream->subscription.failure);
    if (stream->alive == 0) {
        list_remove(&stream->link);
        list_remove(&stream->woken_link);
        list_remove(&stream->waiter.link);
        uv_close((uv_handle_t *)&stream->pace, on_closed);
    }
}

struct stream *stream_create(struct client *client, enum stream_kind kind, struct error *error)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        error_no_memory(error);
        return NULL;
    }
    struct server *server = client->server;
    stream->client = client;
    client->references++;
    stream->kind = kind;
    waiter_init(&stream->waiter, &server->device.tasks, on_resume);
    context_init(&stream->context, &server->device, client->context.account, client->context.owner);
    subscription_init(&stream->subscription, &server->catalog);
    stream->subscription.context = &stream->context;
    stream->subscription.has_room = has_room_for_version;
    stream->subscription.wake = on_version;
    list_init(&stream->versions);
    list_init(&stream->link);
    list_init(&stream->woken_link);
    return stream;
}

void stream_start(struct stream *stream)
{
    uv_timer_init(stream->client->server->device.tasks.loop, &stream->pace);
    list_append(&stream->client->streams, &stream->link);
    if (stream->kind != STREAM_PLAIN) {
        stream->subscription.takes_all = !stream->newest && stream->rate == 0;
        subscription_open(&stream->subscription);
    }
    // At once, so that its first frames come before the client's next job.
    advance(stream);
}

void stream_destroy(struct stream *stream)
{
    for (size_t i = 0; i < stream->run_count; i++) {
        stream_run_free(&stream->runs[i]);
    }
    subscription_close(&stream->subscription);
    client_release(stream->client);
    free(stream);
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

size_t stream_count_writers(const struct client *client)
{
    size_t count = 0;
    list_for_each (struct stream, stream, &client->streams, link) {
        count += !stream->answered && stream->kind != STREAM_WATCH;
    }
    return count;
}

void stream_wake_all(struct client *client)
{
    list_for_each (struct stream, stream, &client->streams, link) {
        stream_wake(stream);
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
        if (client->connection.closing) {
            ready_queue_drop(&client->server->scheduler.ready, &stream->context);
        }
        stream_wake(stream);
    }
}

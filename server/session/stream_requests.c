// The requests that start and steer streams, stages and watches.
#include "server/session/stream_requests.h"

#include <math.h>

#include "server/session/stream.h"

static double read_amount(const msgpack_object *message, const char *key, struct error *error)
{
    struct value value = message_field(message, key);
    double amount = value.object ? value_number(value, error) : 0;
    if (!isfinite(amount)) {
        error_set(error, STATUS_INVALID, "'%s' must be finite", key);
    }
    return amount;
}

// A mistake in any entry is reported before the first has run.
static enum status try_run(struct stream *stream, struct stream_run *run, struct error *error)
{
    struct job *trial = job_create(&stream->client->context, &stream->client->waiter, error);
    if (!trial) {
        return error->status;
    }
    if (!stream_run_expand(run, trial, 0) && stream->kind == STREAM_STAGE) {
        subscription_check_loop(&stream->subscription, trial);
    }
    stream->reads |= trial->arrays.readbacks.count > 0;
    job_discard(trial);
    return error->status;
}

static enum status read_runs(struct stream *stream, const msgpack_object *message,
                             struct error *error)
{
    stream->rate = read_amount(message, "rate", error);
    stream->timestep = read_amount(message, "timestep", error);
    stream->subscription.is_paced = stream->rate > 0;
    msgpack_object_array runs =
        value_array(message_field(message, "runs"), LIMIT_STREAM_JOBS, error);
    if (runs.size == 0 || stream->rate < 0) {
        error_set(error, STATUS_INVALID, "a stream needs 'runs', and a 'rate' of 0 or more");
    }
    for (size_t i = 0; i < runs.size && !error->status; i++) {
        struct stream_run *run = &stream->runs[stream->run_count++];
        if (!stream_run_read(run, stream->client, &runs.ptr[i], error)) {
            try_run(stream, run, error);
        }
    }
    return error->status;
}

static enum status read_stage(struct stream *stream, const msgpack_object *message,
                              struct error *error)
{
    const struct client *client = stream->client;
    const struct resource *resource =
        id_table_find(&client->ids, message_field(message, "on"), OBJECT_RESOURCE, error);
    if (!resource) {
        return error->status;
    }
    const struct named *named = named_of(resource);
    if (!named) {
        return error_set(error, STATUS_INVALID, "a stage runs on a named buffer: publish it first");
    }
    if (!named_permission(named, client->context.owner)) {
        return error_set(error, STATUS_FORBIDDEN, "buffer '%s/%s' is no longer shared",
                         named->place.owner->name, named->place.name);
    }
    subscription_choose_place(&stream->subscription, &named->place);
    return read_runs(stream, message, error);
}

static enum status read_watch(struct stream *stream, const msgpack_object *message,
                              struct error *error)
{
    stream->reads = !value_flag(message_field(message, "no_data"), error);
    struct text name = value_text(message_field(message, "name"), error);
    return error->status ? error->status : subscription_choose(&stream->subscription, name, error);
}

static enum status start(const struct request *request, enum stream_kind kind, struct error *error)
{
    static enum status (*const readers[])(struct stream *, const msgpack_object *,
                                          struct error *) = {
        [STREAM_PLAIN] = read_runs, [STREAM_STAGE] = read_stage, [STREAM_WATCH] = read_watch};
    struct client *client = request->client;
    const msgpack_object *message = request->message;
    if (stream_count(client) == LIMIT_STREAMS) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a connection may have %d streams, stages and watches", LIMIT_STREAMS);
    }
    // Frames in a context of their own would overtake the client's earlier jobs.
    if (kind != STREAM_PLAIN && client->job_count) {
        return task_busy(error);
    }
    struct stream *stream = stream_create(client, kind, error);
    if (!stream) {
        return error->status;
    }
    stream->tag = request->frame->header.tag;
    stream->credit = (int64_t)value_uint(message_field(message, "credit"), UINT32_MAX, error);
    stream->frames = value_uint_or(message_field(message, "frames"), 0, UINT64_MAX, error);
    stream->newest = value_flag(message_field(message, "newest"), error);
    if (error->status || readers[kind](stream, message, error)) {
        stream_destroy(stream);
        return error->status;
    }
    stream_start(stream);
    return STATUS_OK;
}

enum status stream_request(const struct request *request, struct error *error)
{
    return start(request, STREAM_PLAIN, error);
}

enum status stream_stage_request(const struct request *request, struct error *error)
{
    return start(request, STREAM_STAGE, error);
}

enum status stream_watch_request(const struct request *request, struct error *error)
{
    return start(request, STREAM_WATCH, error);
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
            stream->credit += stream->credit < INT64_MAX / 2 ? (int64_t)credit : 0;
            stream->stopped |= stop;
            stream_wake(stream);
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

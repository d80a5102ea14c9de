// Watches: one request whose replies are the versions of a name.
//
// Versions that have arrived wait in a queue, and their credit is granted again only when the
// caller takes them. So the queue is bounded, and it is the daemon that decides what a slow caller
// misses.
#include <stdlib.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/core/wait.h"
#include "client/lib/job/credit.h"
#include "client/lib/resource/named.h"
#include "proto/protocol.h"

// A thousand small versions, or 256 MiB of large ones. More hides longer pauses of the caller.
enum {
    WINDOW_CREDIT = 1024
};

struct arrival {
    STAILQ_ENTRY(arrival) link;
    kiln_snapshot snapshot;
    kiln_buffer_desc desc; // owns its strings
    size_t size;
    _Alignas(max_align_t) uint8_t data[];
};

struct kiln_watch {
    struct object object; // so that the client frees it; the daemon never hears of its id
    uint32_t tag;
    bool newest;
    bool no_data;
    bool is_stopped;
    bool has_ended;
    struct error end; // why
    uint32_t owed;    // credit that a watch of the newest grants when it wants another
    struct arrival *arriving;
    STAILQ_HEAD(, arrival) arrived;
    struct arrival *taken;
    struct waiter *waiter; // of a call that is blocked
};

static void arrival_free(struct arrival *arrival)
{
    if (arrival) {
        buffer_desc_free(&arrival->desc);
        free(arrival);
    }
}

// NULL if there is none.
static struct arrival *take_first(kiln_watch *watch)
{
    struct arrival *first = STAILQ_FIRST(&watch->arrived);
    if (first) {
        STAILQ_REMOVE_HEAD(&watch->arrived, link);
    }
    return first;
}

static void watch_clear(struct object *object)
{
    kiln_watch *watch = (kiln_watch *)object;
    while (!STAILQ_EMPTY(&watch->arrived)) {
        arrival_free(take_first(watch));
    }
    arrival_free(watch->arriving);
    arrival_free(watch->taken);
}

static void wake(kiln_watch *watch)
{
    if (watch->waiter) {
        watch->waiter->pending = 0;
    }
}

static struct arrival *begin_arrival(kiln_watch *watch, size_t size, struct error *error)
{
    watch->arriving = malloc(sizeof *watch->arriving + size);
    if (watch->arriving) {
        *watch->arriving = (struct arrival){.size = size};
    } else {
        error_no_memory(error);
    }
    return watch->arriving;
}

static uint8_t *place_data(void *subject, uint64_t index, size_t size, struct error *error)
{
    kiln_watch *watch = subject;
    if (index || watch->arriving || watch->no_data) {
        error_set(error, STATUS_MALFORMED, "%zu bytes for a watch, which were not asked for", size);
        return NULL;
    }
    return begin_arrival(watch, size, error) ? watch->arriving->data : NULL;
}

static enum status take_tick(void *subject, const msgpack_object *tick, struct error *error)
{
    kiln_watch *watch = subject;
    kiln_client *client = watch->object.client;
    struct arrival *arrival = watch->arriving ? watch->arriving : begin_arrival(watch, 0, error);
    kiln_buffer_desc desc =
        named_parse_desc(client, message_item(tick, 6, "description").object, error);
    if (error->status || buffer_desc_copy(&arrival->desc, &desc, error)) {
        return error->status;
    }
    if (!watch->no_data && arrival->size != arrival->desc.size) {
        return error_set(error, STATUS_MALFORMED, "a version came with %zu bytes, not all of them",
                         arrival->size);
    }
    arrival->snapshot = (kiln_snapshot){
        .version = value_uint(message_item(tick, 3, "version"), UINT64_MAX, error),
        .changed_ns = value_uint(message_item(tick, 4, "changed"), UINT64_MAX, error),
        .missed = value_uint(message_item(tick, 5, "missed"), UINT64_MAX, error),
        .desc = &arrival->desc,
        .data = watch->no_data ? NULL : arrival->data,
    };
    if (!error->status) {
        watch->arriving = NULL;
        STAILQ_INSERT_TAIL(&watch->arrived, arrival, link);
        client->connection.deliveries += !watch->is_stopped;
        wake(watch);
    }
    return error->status;
}

static void on_end(void *user, const kiln_result *result)
{
    kiln_watch *watch = user;
    watch->has_ended = true;
    // A watch changes nothing, so there is no outcome to be in doubt about.
    if (watch->object.client->connection.failure.status) {
        error_set(&watch->end, STATUS_UNREACHABLE, "the watch has ended: %s",
                  watch->object.client->connection.failure.message);
    } else {
        error_set(&watch->end, result->status ? (enum status)result->status : STATUS_CANCELLED,
                  "%s", result->status ? result->message : "the watch was stopped");
    }
    wake(watch);
}

static enum status start(kiln_watch *watch, const char *name, struct error *error)
{
    static const struct stream_handlers handlers = {place_data, take_tick};
    kiln_client *client = watch->object.client;
    struct request *request = request_begin(&client->requests, FRAME_WATCH, error);
    if (!request) {
        return error->status;
    }
    watch->tag = request->tag;
    request->stream = &handlers;
    request->subject = watch;
    request_hold(request, &watch->object);
    writer_map(request->writer, 4);
    writer_field_string(request->writer, "name", name);
    writer_field_uint(request->writer, "credit", watch->newest ? 0 : WINDOW_CREDIT);
    writer_field_bool(request->writer, "newest", watch->newest);
    writer_field_bool(request->writer, "no_data", watch->no_data);
    if (request_queue(request, on_end, watch, error)) {
        return error->status;
    }
    watch->has_ended = false;

    // The daemon takes requests in order, so the reply to this one shows that the watch has begun.
    request = call_begin(client, FRAME_CREDIT, error);
    if (request) {
        writer_array(request->writer, 2);
        writer_uint(request->writer, watch->tag);
        writer_uint(request->writer, 0);
        call_finish(client, request, error);
    }
    if (watch->has_ended && STAILQ_EMPTY(&watch->arrived)) {
        *error = watch->end;
    }
    return error->status;
}

kiln_status kiln_watch_create(kiln_client *client, const kiln_watch_desc *desc, kiln_watch **watch)
{
    struct error error = {0};
    kiln_watch_desc copy = {0};
    kiln_watch *made = NULL;
    if (!wait_may_block(client, &error) && !descriptor_copy(&copy, sizeof copy, desc, &error)) {
        made =
            copy.name ? object_create(&client->objects, sizeof *made, watch_clear, &error) : NULL;
    }
    if (made) {
        made->newest = copy.flags & KILN_WATCH_NEWEST;
        made->no_data = copy.flags & KILN_WATCH_NO_DATA;
        made->owed = made->newest;
        made->has_ended = true;
        STAILQ_INIT(&made->arrived);
        if (start(made, copy.name, &error)) {
            kiln_watch_destroy(made);
            made = NULL;
        }
    } else {
        error_set(&error, STATUS_INVALID, "the name is NULL");
    }
    *watch = made;
    return client_report(client, &error);
}

static void grant_owed(kiln_watch *watch)
{
    if (watch->owed && !watch->has_ended) {
        credit_grant(watch->object.client, watch->tag, watch->owed);
        watch->owed = 0;
    }
}

bool kiln_watch_poll(kiln_watch *watch)
{
    if (!watch || watch->has_ended || !STAILQ_EMPTY(&watch->arrived)) {
        return true;
    }
    grant_owed(watch);
    return false;
}

kiln_status kiln_watch_next(kiln_watch *watch, const kiln_snapshot **snapshot)
{
    *snapshot = NULL;
    if (!watch) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = watch->object.client;
    object_retain(&watch->object); // a callback may destroy it meanwhile
    if (!client_may_end(client, &error) && !kiln_watch_poll(watch) &&
        !wait_may_block(client, &error)) {
        watch->waiter = &(struct waiter){.pending = 1, .error = &error};
        waiter_wait(client, watch->waiter, 0);
        watch->waiter = NULL;
    }
    struct arrival *next = error.status || watch->is_stopped ? NULL : take_first(watch);
    if (next) {
        arrival_free(watch->taken);
        watch->taken = next;
        *snapshot = &next->snapshot;
        watch->owed += watch_credit_for(next->size);
        if (!watch->newest) {
            grant_owed(watch);
            kiln_flush(client);
        }
    } else if (watch->has_ended) {
        error_set(&error, watch->end.status, "%s", watch->end.message);
    } else {
        error_set(&error, STATUS_CANCELLED, "the watch was destroyed");
    }
    object_release(&watch->object);
    return client_report(client, &error);
}

void kiln_watch_destroy(kiln_watch *watch)
{
    if (!watch) {
        return;
    }
    if (!watch->has_ended) {
        credit_stop(watch->object.client, watch->tag);
    }
    watch->is_stopped = true;
    object_release(&watch->object);
}

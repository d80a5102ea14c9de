// Requests, from the writing of their frame to their one completion.
#include "client/lib/core/request.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/core/report.h"
#include "proto/protocol.h"

// Below this size, copying data costs less than the system call that sending it in place adds.
enum {
    SMALLEST_BORROWED_BYTES = 128 << 10
};

void request_table_init(struct request_table *table, struct connection *connection)
{
    table->connection = connection;
    TAILQ_INIT(&table->idle);
    TAILQ_INIT(&table->pending);
}

void request_table_free(struct request_table *table)
{
    for (size_t i = 0; i < table->by_tag.count; i++) {
        struct request *request = table->by_tag.items[i];
        free(request->readbacks.items);
        free(request->held.items);
        free(request);
    }
    free(table->by_tag.items);
}

static struct request *take_idle(struct request_table *table)
{
    struct request *request = TAILQ_FIRST(&table->idle);
    if (request) {
        TAILQ_REMOVE(&table->idle, request, link);
        return request;
    }
    request = array_reserve(&table->by_tag, 1) ? calloc(1, sizeof *request) : NULL;
    if (request) {
        table->by_tag.items[table->by_tag.count++] = request;
        request->tag = (uint32_t)table->by_tag.count;
    }
    return request;
}

static void recycle(struct request *request)
{
    for (size_t i = 0; i < request->held.count; i++) {
        object_release(request->held.items[i]);
    }
    if (request->report) {
        kiln_report_release(request->report);
    }
    request->held.count = 0;
    request->readbacks.count = 0;
    TAILQ_INSERT_HEAD(&request->table->idle, request, link);
}

struct request *request_begin(struct request_table *table, enum frame_type type,
                              struct error *error)
{
    if (connection_check(table->connection, error)) {
        return NULL;
    }
    struct request *request = take_idle(table);
    if (!request) {
        error_no_memory(error);
        return NULL;
    }
    *request = (struct request){
        .writer = &table->connection->outbox.writer,
        .descriptor = -1,
        .table = table,
        .tag = request->tag,
        .type = type,
        .frame_start = writer_begin_frame(&table->connection->outbox.writer),
        .first_borrowed = table->connection->outbox.borrowed.count,
        .readbacks = request->readbacks,
        .held = request->held,
    };
    return request;
}

void request_hold(struct request *request, struct object *object)
{
    if (!array_reserve(&request->held, 1)) {
        request->writer->failed = true;
        return;
    }
    request->held.items[request->held.count++] = object;
    object_retain(object);
}

void request_create(struct request *request, struct object *object)
{
    request->created = object;
    request_hold(request, object);
}

void request_expect(struct request *request, struct readback readback)
{
    if (!array_reserve(&request->readbacks, 1)) {
        request->writer->failed = true;
        return;
    }
    request->readbacks.items[request->readbacks.count++] = readback;
    request->readbacks_owed += readback.size > 0;
}

void request_bulk(struct request *request, const void *data, size_t size)
{
    if (!request->message_end) {
        request->message_end = request->writer->bytes.count;
    }
    writer_raw(request->writer, data, size);
}

void request_borrow(struct request *request, const void *data, size_t size)
{
    bool is_small = size < SMALLEST_BORROWED_BYTES;
    request_bulk(request, data, is_small ? size : 0);
    if (!is_small) {
        outbox_borrow(&request->table->connection->outbox, data, size);
        request->borrowed += size;
    }
}

bool request_may_borrow(const struct request_table *table)
{
    const struct request *request = TAILQ_FIRST(&table->pending);
    while (request && !request->done && !request->readbacks.count) {
        request = TAILQ_NEXT(request, link);
    }
    return request == NULL;
}

static enum status close_frame(struct request *request, struct error *error)
{
    struct outbox *outbox = &request->table->connection->outbox;
    if (request->writer->failed) {
        return error_no_memory(error);
    }
    size_t end = request->writer->bytes.count;
    size_t message_end = request->message_end ? request->message_end : end;
    size_t message_size = message_end - request->frame_start - FRAME_HEADER_BYTES;
    // The daemon would take such a header for a broken stream, and hang up.
    if (message_size > LIMIT_MESSAGE_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "the request takes %zu bytes to describe, over the limit of %d",
                         message_size, LIMIT_MESSAGE_BYTES);
    }
    if (request->descriptor >= 0 &&
        !outbox_attach(outbox, request->frame_start, request->descriptor)) {
        return error_no_memory(error);
    }
    struct frame_header header = {
        .type = (uint8_t)request->type,
        .descriptors = request->descriptor >= 0,
        .tag = request->tag,
        .message_size = (uint32_t)message_size,
        .bulk_size = (uint32_t)(end - message_end + request->borrowed),
    };
    frame_encode(&header, request->writer->bytes.items + request->frame_start);
    request->frame_end = outbox->start + end;
    return STATUS_OK;
}

static void withdraw(struct request *request)
{
    request->writer->bytes.count = request->frame_start;
    request->writer->failed = false;
    request->table->connection->outbox.borrowed.count = request->first_borrowed;
    if (request->descriptor >= 0) {
        close(request->descriptor);
    }
    recycle(request);
}

enum status request_queue(struct request *request, kiln_done_fn *done, void *user,
                          struct error *error)
{
    if (error->status || close_frame(request, error)) {
        withdraw(request);
        return error->status;
    }
    if (request->created) {
        request->created->requested = true;
    }
    request->done = done;
    request->user = user;
    request->pending = true;
    struct request_table *table = request->table;
    TAILQ_INSERT_TAIL(&table->pending, request, link);
    table->pending_count++;
    return STATUS_OK;
}

struct request *request_find(const struct request_table *table, uint32_t tag)
{
    bool is_pending = tag && tag <= table->by_tag.count && table->by_tag.items[tag - 1]->pending;
    return is_pending ? table->by_tag.items[tag - 1] : NULL;
}

// Parses a successful reply, which may fail, or finds a clearer reason for a failed one.
static enum status refine_status(const struct request *request, kiln_status status,
                                 const msgpack_object *result, struct error *error)
{
    if (status == KILN_OK && request->parse) {
        request->parse(request->subject, result, error);
        return error_within(error, "the daemon's reply");
    }
    // The daemon reports an object that it once refused only as an unknown id.
    for (size_t i = 0; status == KILN_NOT_FOUND && i < request->held.count; i++) {
        object_check(request->held.items[i], error);
    }
    return error_within(error, "the request");
}

void request_complete(struct request *request, kiln_result outcome, const msgpack_object *result)
{
    struct request_table *table = request->table;
    request->pending = false;
    TAILQ_REMOVE(&table->pending, request, link);
    table->pending_count--;
    table->connection->deliveries += !request->internal;

    table->connection->in_callback = true;
    struct error error;
    error_init(&error);
    if (refine_status(request, outcome.status, result, &error)) {
        outcome.status = (kiln_status)error.status;
        outcome.message = error.message;
    }
    if (outcome.status && request->created) {
        object_refuse(request->created, (enum status)outcome.status, outcome.message);
    }
    if (request->report) {
        report_attach(&outcome, request->report);
    }
    if (request->done) {
        request->done(request->user, &outcome);
    }
    table->connection->in_callback = false;
    recycle(request);
}

void request_abandon_all(struct request_table *table)
{
    while (!TAILQ_EMPTY(&table->pending)) {
        struct request *request = TAILQ_FIRST(&table->pending);
        // In a forked child, an unsent request may still be sent by the parent.
        bool may_have_run = outbox_has_sent(&table->connection->outbox, request->frame_end) ||
                            connection_is_inherited(table->connection);
        struct error error = {0};
        error_set(&error, may_have_run ? STATUS_OUTCOME_UNKNOWN : STATUS_NOT_RUN, "%s; %s",
                  table->connection->failure.message,
                  may_have_run ? "the request may have run" : "the request did not run");
        kiln_result outcome = {.status = (kiln_status)error.status, .message = error.message};
        request_complete(request, outcome, NULL);
    }
}

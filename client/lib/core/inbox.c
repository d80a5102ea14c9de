// Receives the daemon's frames. Every size in them is checked against what was asked for.
#include "client/lib/core/inbox.h"

#include <errno.h>
#include <stdlib.h>

#include "client/lib/base/zone.h"
#include "client/lib/core/report.h"
#include "proto/record.h"

enum {
    // A larger buffer takes more completions per call, and copies more of a large read's start.
    RECEIVE_BYTES = 64 << 10,
    KEPT_SCRATCH_BYTES = 64 << 20,
};

// Returns where to record why the connection has ended.
static struct error *stop_reading(struct inbox *inbox)
{
    inbox->closed = true;
    return &inbox->requests->connection->failure;
}

static void finish_readback(struct inbox *inbox)
{
    struct readback *readback = inbox->readback;
    inbox->readback = NULL;
    readback->arrived = true;
    inbox->request->readbacks_owed -= readback->size > 0;
    if (!readback->receive) {
        return;
    }
    struct connection *connection = inbox->requests->connection;
    connection->deliveries++;
    connection->in_callback = true;
    readback->receive(readback->user, inbox->scratch.items, readback->size);
    connection->in_callback = false;
    if (inbox->scratch.capacity > KEPT_SCRATCH_BYTES) {
        free(inbox->scratch.items);
        inbox->scratch.items = NULL;
        inbox->scratch.capacity = 0;
    }
}

// Notes that `size` more of the bulk bytes are in their place.
static void advance_bulk(struct inbox *inbox, size_t size)
{
    inbox->bulk_left -= size;
    if (inbox->bulk_target) {
        inbox->bulk_target += size;
    }
    if (!inbox->bulk_left && inbox->readback) {
        finish_readback(inbox);
    }
}

static enum status take_data(struct inbox *inbox, struct request *request,
                             const msgpack_object *message, struct error *error)
{
    uint64_t index = value_uint(message_item(message, 0, "read"), UINT32_MAX, error);
    if (error->status) {
        return error->status;
    }
    if (request->stream) {
        inbox->bulk_target =
            request->stream->place_data(request->subject, index, inbox->bulk_left, error);
        return error->status;
    }
    struct readback *readback =
        index < request->readbacks.count ? &request->readbacks.items[index] : NULL;
    if (!readback || readback->arrived || readback->size != inbox->bulk_left) {
        return error_set(error, STATUS_MALFORMED, "%zu bytes for read %u, which were not asked for",
                         inbox->bulk_left, (unsigned)index);
    }
    if (readback->receive && !array_reserve(&inbox->scratch, readback->size + 1)) {
        return error_no_memory(error);
    }
    inbox->request = request;
    inbox->readback = readback;
    inbox->bulk_target = readback->receive ? inbox->scratch.items : readback->data;
    return STATUS_OK;
}

static enum status complete(struct request *request, kiln_result outcome,
                            const msgpack_object *result, struct error *error)
{
    if (outcome.status == KILN_OK && request->readbacks_owed) {
        return error_set(error, STATUS_MALFORMED, "a job ended without %zu of its reads",
                         request->readbacks_owed);
    }
    request_complete(request, outcome, result);
    return STATUS_OK;
}

static enum status take_done_record(struct request *request, const uint8_t *bytes, size_t size,
                                    struct error *error)
{
    struct done_record record;
    if (size != sizeof record || request->type != FRAME_RUN_RECORD) {
        return error_set(error, STATUS_MALFORMED, "a record of %zu bytes that was not asked for",
                         size);
    }
    memcpy(&record, bytes, sizeof record);
    const kiln_result outcome = {
        .message = "", .queue_ns = record.queue_ns, .gpu_ns = record.gpu_ns};
    return complete(request, outcome, NULL, error);
}

// `request` is NULL for tag 0, which says why the daemon is about to hang up.
static enum status take_done(struct inbox *inbox, struct request *request,
                             const msgpack_object *message, struct error *error)
{
    kiln_result outcome = {
        .status = (kiln_status)value_uint(message_item(message, 0, "status"), INT32_MAX, error),
        .message = "",
    };
    if (outcome.status || !request) {
        struct text text = value_text_or(message_item(message, 1, "text"), "refused", error);
        outcome.message = zone_string(inbox->zone, text, error);
    }
    const msgpack_object *result = message_item(message, 2, "result").object;
    if (request && (request->type == FRAME_JOB || request->type == FRAME_RUN ||
                    request->type == FRAME_RUN_RECORD)) {
        outcome.queue_ns = value_uint_or(message_item(result, 0, "queue_ns"), 0, UINT64_MAX, error);
        outcome.gpu_ns = value_uint_or(message_item(result, 1, "gpu_ns"), 0, UINT64_MAX, error);
    }
    if (error->status) {
        return error->status;
    }
    if (!request) {
        struct error *reason = stop_reading(inbox);
        reason->status = STATUS_OK; // the daemon's reason replaces that of a failed send
        error_set(reason, outcome.status ? (enum status)outcome.status : STATUS_UNREACHABLE,
                  "the daemon ended the connection: %s", outcome.message);
        return STATUS_OK;
    }
    return complete(request, outcome, result, error);
}

static enum status take_tick(struct request *request, const msgpack_object *message,
                             struct error *error)
{
    if (!request->stream) {
        return error_set(error, STATUS_MALFORMED, "a tick for a request that is no stream");
    }
    request->stream->take_tick(request->subject, message, error);
    kiln_report_release(request->report);
    request->report = NULL;
    return error->status;
}

static enum status take_message(struct inbox *inbox, const struct frame_header *header,
                                const uint8_t *bytes, struct error *error)
{
    inbox->bulk_left = header->bulk_size;
    inbox->bulk_target = NULL;
    if (header->type != FRAME_DONE_RECORD && header->type != FRAME_DONE &&
        header->type != FRAME_DATA && header->type != FRAME_TICK && header->type != FRAME_REPORT) {
        return STATUS_OK;
    }
    struct request *request = request_find(inbox->requests, header->tag);
    if (!request && (header->tag || header->type != FRAME_DONE)) {
        return error_set(error, STATUS_MALFORMED, "no request has the tag %u", header->tag);
    }
    if (header->type == FRAME_DONE_RECORD) {
        return take_done_record(request, bytes, header->message_size, error);
    }
    msgpack_object message;
    msgpack_zone_clear(inbox->zone);
    if (message_unpack(bytes, header->message_size, inbox->zone, &message, error)) {
        return error->status;
    }
    if (header->type == FRAME_REPORT) {
        kiln_report_release(request->report);
        request->report = report_parse(&message, error);
        return error->status;
    }
    if (header->type == FRAME_TICK) {
        return take_tick(request, &message, error);
    }
    return header->type == FRAME_DATA ? take_data(inbox, request, &message, error)
                                      : take_done(inbox, request, &message, error);
}

// Takes what it can from the front of `bytes`, and says how much.
static size_t take(struct inbox *inbox, const uint8_t *bytes, size_t size, struct error *error)
{
    if (inbox->bulk_left) {
        size_t part = size < inbox->bulk_left ? size : inbox->bulk_left;
        if (inbox->bulk_target) {
            memcpy(inbox->bulk_target, bytes, part);
        }
        advance_bulk(inbox, part);
        return part;
    }
    struct frame_header header;
    if (size < FRAME_HEADER_BYTES || frame_decode(bytes, &header, error) ||
        size - FRAME_HEADER_BYTES < header.message_size ||
        take_message(inbox, &header, bytes + FRAME_HEADER_BYTES, error)) {
        return 0;
    }
    advance_bulk(inbox, 0); // an empty read is whole already
    return FRAME_HEADER_BYTES + header.message_size;
}

static void take_all(struct inbox *inbox)
{
    struct error error = {0};
    size_t taken = 0;
    for (size_t size = 1; size && !inbox->closed; taken += size) {
        size = take(inbox, inbox->bytes.items + taken, inbox->bytes.count - taken, &error);
    }
    inbox->bytes.count -= taken;
    if (taken) {
        memmove(inbox->bytes.items, inbox->bytes.items + taken, inbox->bytes.count);
    }
    if (error.status) {
        error_set(stop_reading(inbox),
                  error.status == STATUS_NO_MEMORY ? STATUS_NO_MEMORY : STATUS_MALFORMED,
                  "cannot read the daemon's reply: %s", error.message);
    }
}

// Returns how many bytes came, which is 0 if none are there or the connection has ended.
static size_t receive(struct inbox *inbox, void *target, size_t room, bool *has_more)
{
    struct connection *connection = inbox->requests->connection;
    ssize_t size = link_receive(&connection->link, target, room, has_more);
    if (size > 0) {
        return (size_t)size;
    }
    if (size == 0 || errno == ECONNRESET) {
        error_set(stop_reading(inbox), STATUS_UNREACHABLE, "the daemon at %s closed the connection",
                  connection->endpoint.address);
    } else if (errno == EBADMSG) {
        error_set(stop_reading(inbox), STATUS_MALFORMED,
                  "bytes from the daemon at %s were changed on their way",
                  connection->endpoint.address);
    } else if (errno != EAGAIN) {
        error_errno(stop_reading(inbox), STATUS_UNREACHABLE, "cannot receive from the daemon");
    }
    return 0;
}

bool inbox_receive(struct inbox *inbox)
{
    const struct link *link = &inbox->requests->connection->link;
    uint64_t received = link->received;
    for (bool has_more = true; has_more && !inbox->closed;) {
        if (inbox->bulk_target && inbox->bulk_left) {
            advance_bulk(inbox, receive(inbox, inbox->bulk_target, inbox->bulk_left, &has_more));
        } else if (array_reserve(&inbox->bytes, RECEIVE_BYTES)) {
            size_t size =
                receive(inbox, inbox->bytes.items + inbox->bytes.count, RECEIVE_BYTES, &has_more);
            inbox->bytes.count += size;
            if (size) {
                take_all(inbox);
            }
        } else {
            error_no_memory(stop_reading(inbox));
        }
    }
    return link->received != received;
}

void inbox_free(struct inbox *inbox)
{
    free(inbox->bytes.items);
    free(inbox->scratch.items);
    msgpack_zone_free(inbox->zone);
    *inbox = (struct inbox){.requests = inbox->requests};
}

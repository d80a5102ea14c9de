// Receives the daemon's frames. Every size in them is checked against what was asked for.
#include "client/lib/inbox.h"

#include <errno.h>
#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/stream.h"

enum {
    // More takes more completions in one call, and copies more of a large read's beginning.
    RECEIVE_BYTES = 64 << 10,
    KEPT_SCRATCH_BYTES = 64 << 20,
};

static void finish_readback(kiln_client *client)
{
    struct inbox *inbox = &client->inbox;
    struct readback *readback = inbox->readback;
    inbox->readback = NULL;
    readback->arrived = true;
    inbox->request->readbacks_owed -= readback->size > 0;
    if (!readback->receive) {
        return;
    }
    client->deliveries++;
    client->in_callback = true;
    readback->receive(readback->user, inbox->scratch.items, readback->size);
    client->in_callback = false;
    if (inbox->scratch.capacity > KEPT_SCRATCH_BYTES) {
        free(inbox->scratch.items);
        inbox->scratch.items = NULL;
        inbox->scratch.capacity = 0;
    }
}

// Notes that `size` more of the bulk bytes are in their place.
static void advance_bulk(kiln_client *client, size_t size)
{
    struct inbox *inbox = &client->inbox;
    inbox->bulk_left -= size;
    if (inbox->bulk_target) {
        inbox->bulk_target += size;
    }
    if (!inbox->bulk_left && inbox->readback) {
        finish_readback(client);
    }
}

static enum status take_data(struct inbox *inbox, struct request *request,
                             const msgpack_object *message, struct error *error)
{
    uint64_t index = value_uint(message_item(message, 0, "read"), UINT32_MAX, error);
    if (error->status) {
        return error->status;
    }
    if (request->type == FRAME_STREAM) {
        inbox->bulk_target = stream_place_data(request->subject, index, inbox->bulk_left, error);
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

// `request` is NULL for tag 0, which says why the daemon is about to hang up.
static enum status take_done(kiln_client *client, struct request *request,
                             const msgpack_object *message, struct error *error)
{
    kiln_result outcome = {
        .status = (kiln_status)value_uint(message_item(message, 0, "status"), INT32_MAX, error),
        .message = "",
    };
    if (outcome.status || !request) {
        struct text text = value_text_or(message_item(message, 1, "text"), "refused", error);
        outcome.message = zone_string(client->inbox.zone, text, error);
    }
    const msgpack_object *result = message_item(message, 2, "result").object;
    if (request && (request->type == FRAME_JOB || request->type == FRAME_RUN)) {
        outcome.queue_ns = value_uint_or(message_item(result, 0, "queue_ns"), 0, UINT64_MAX, error);
        outcome.gpu_ns = value_uint_or(message_item(result, 1, "gpu_ns"), 0, UINT64_MAX, error);
    }
    if (error->status) {
        return error->status;
    }
    if (!request) {
        client->inbox.closed = true;
        client->ending.status = STATUS_OK; // this says more than a failure to send does
        error_set(&client->ending,
                  outcome.status ? (enum status)outcome.status : STATUS_UNREACHABLE,
                  "the daemon ended the connection: %s", outcome.message);
        return STATUS_OK;
    }
    if (outcome.status == KILN_OK && request->readbacks_owed) {
        return error_set(error, STATUS_MALFORMED, "a job ended without %zu of its reads",
                         request->readbacks_owed);
    }
    request_complete(request, outcome, result);
    return STATUS_OK;
}

static enum status take_message(kiln_client *client, const struct frame_header *header,
                                const uint8_t *bytes, struct error *error)
{
    struct inbox *inbox = &client->inbox;
    inbox->bulk_left = header->bulk_size;
    inbox->bulk_target = NULL;
    if (header->type != FRAME_DONE && header->type != FRAME_DATA && header->type != FRAME_TICK) {
        return STATUS_OK;
    }
    struct request *request = request_find(&client->requests, header->tag);
    if (!request && (header->tag || header->type != FRAME_DONE)) {
        return error_set(error, STATUS_MALFORMED, "no request has the tag %u", header->tag);
    }
    msgpack_object message;
    msgpack_zone_clear(inbox->zone);
    if (message_unpack(bytes, header->message_size, inbox->zone, &message, error)) {
        return error->status;
    }
    if (header->type == FRAME_TICK) {
        return request->type == FRAME_STREAM
                   ? stream_take_tick(request->subject, &message, error)
                   : error_set(error, STATUS_MALFORMED, "a tick for a request that is no stream");
    }
    return header->type == FRAME_DATA ? take_data(inbox, request, &message, error)
                                      : take_done(client, request, &message, error);
}

// Takes what it can from the front of `bytes`, and says how much.
static size_t take(kiln_client *client, const uint8_t *bytes, size_t size, struct error *error)
{
    struct inbox *inbox = &client->inbox;
    if (inbox->bulk_left) {
        size_t part = size < inbox->bulk_left ? size : inbox->bulk_left;
        if (inbox->bulk_target) {
            memcpy(inbox->bulk_target, bytes, part);
        }
        advance_bulk(client, part);
        return part;
    }
    struct frame_header header;
    if (size < FRAME_HEADER_BYTES || frame_decode(bytes, &header, error) ||
        size - FRAME_HEADER_BYTES < header.message_size ||
        take_message(client, &header, bytes + FRAME_HEADER_BYTES, error)) {
        return 0;
    }
    advance_bulk(client, 0); // an empty read is whole already
    return FRAME_HEADER_BYTES + header.message_size;
}

static void take_all(kiln_client *client)
{
    struct inbox *inbox = &client->inbox;
    struct error error = {0};
    size_t taken = 0;
    for (size_t size = 1; size && !inbox->closed; taken += size) {
        size = take(client, inbox->bytes.items + taken, inbox->bytes.count - taken, &error);
    }
    inbox->bytes.count -= taken;
    if (taken) {
        memmove(inbox->bytes.items, inbox->bytes.items + taken, inbox->bytes.count);
    }
    if (error.status) {
        inbox->closed = true;
        error_set(&client->ending,
                  error.status == STATUS_NO_MEMORY ? STATUS_NO_MEMORY : STATUS_MALFORMED,
                  "cannot read the daemon's reply: %s", error.message);
    }
}

// Returns how many bytes came, which is 0 if none are there or the connection has ended.
static size_t receive(kiln_client *client, void *target, size_t room, bool *has_more)
{
    ssize_t size = link_receive(&client->link, target, room, has_more);
    if (size > 0) {
        return (size_t)size;
    }
    if (size == 0 || errno == ECONNRESET) {
        client->inbox.closed = true;
        error_set(&client->ending, STATUS_UNREACHABLE, "the daemon at %s closed the connection",
                  client->route.address);
    } else if (errno == EBADMSG) {
        client->inbox.closed = true;
        error_set(&client->ending, STATUS_MALFORMED,
                  "bytes from the daemon at %s were changed on their way", client->route.address);
    } else if (errno != EAGAIN) {
        client->inbox.closed = true;
        error_errno(&client->ending, STATUS_UNREACHABLE, "cannot receive from the daemon");
    }
    return 0;
}

bool inbox_receive(kiln_client *client)
{
    struct inbox *inbox = &client->inbox;
    uint64_t heard = client->link.heard;
    for (bool has_more = true; has_more && !inbox->closed;) {
        if (inbox->bulk_target && inbox->bulk_left) {
            advance_bulk(client, receive(client, inbox->bulk_target, inbox->bulk_left, &has_more));
        } else if (array_reserve(&inbox->bytes, RECEIVE_BYTES)) {
            size_t size =
                receive(client, inbox->bytes.items + inbox->bytes.count, RECEIVE_BYTES, &has_more);
            inbox->bytes.count += size;
            if (size) {
                take_all(client);
            }
        } else {
            inbox->closed = true;
            error_no_memory(&client->ending);
        }
    }
    return client->link.heard != heard;
}

void inbox_free(struct inbox *inbox)
{
    free(inbox->bytes.items);
    free(inbox->scratch.items);
    msgpack_zone_free(inbox->zone);
    *inbox = (struct inbox){0};
}

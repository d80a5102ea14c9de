// Gathers a socket's bytes into frames.
#include "server/net/inbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/arithmetic.h"

enum {
    // One read takes hundreds of small requests. More would cost memory for each client, and let a
    // busy one take longer turns.
    READ_BYTES = 16 << 10,
    KEEP_BYTES = 4 * READ_BYTES,
};

void inbox_free(struct inbox *inbox)
{
    if (inbox->has_header && inbox->frame.descriptor >= 0) {
        close(inbox->frame.descriptor);
    }
    for (size_t i = 0; i < inbox->descriptor_count; i++) {
        close(inbox->descriptors[i]);
    }
    free(inbox->bytes.items);
    *inbox = (struct inbox){0};
}

static size_t message_end(const struct inbox *inbox)
{
    return inbox->start + FRAME_HEADER_BYTES + inbox->frame.header.message_size;
}

static enum status take_header(struct inbox *inbox, struct error *error)
{
    struct frame *frame = &inbox->frame;
    if (frame_decode(inbox->bytes.items + inbox->start, &frame->header, error)) {
        return error->status;
    }
    frame->descriptor = -1;
    if (frame->header.descriptors) {
        if (inbox->descriptor_count == 0) {
            return error_set(error, STATUS_MALFORMED, "a frame's descriptor did not come with it");
        }
        frame->descriptor = inbox->descriptors[0];
        memmove(inbox->descriptors, inbox->descriptors + 1,
                --inbox->descriptor_count * sizeof(int));
    }
    inbox->has_header = true;
    return STATUS_OK;
}

enum inbox_state inbox_examine(struct inbox *inbox, struct error *error)
{
    if (!inbox->has_header) {
        if (inbox->bytes.count - inbox->start < FRAME_HEADER_BYTES) {
            return INBOX_PARTIAL;
        }
        if (take_header(inbox, error)) {
            return INBOX_MALFORMED;
        }
    }
    if (inbox->bytes.count < message_end(inbox)) {
        return INBOX_PARTIAL;
    }
    inbox->frame.message = inbox->bytes.items + inbox->start + FRAME_HEADER_BYTES;
    if (inbox->bulk_received == inbox->frame.header.bulk_size) {
        return INBOX_WHOLE;
    }
    return inbox->placed ? INBOX_PARTIAL : INBOX_UNPLACED;
}

void inbox_place_bulk(struct inbox *inbox, void *destination)
{
    size_t here = smaller(inbox->bytes.count - message_end(inbox), inbox->frame.header.bulk_size);
    if (destination) {
        memcpy(destination, inbox->bytes.items + message_end(inbox), here);
    }
    inbox->placed = true;
    inbox->bulk = destination;
    inbox->bulk_received = here;
    inbox->bulk_buffered = here;
}

void inbox_pop(struct inbox *inbox)
{
    if (inbox->frame.descriptor >= 0) {
        close(inbox->frame.descriptor);
    }
    inbox->start = message_end(inbox) + inbox->bulk_buffered;
    inbox->has_header = false;
    inbox->placed = false;
    inbox->bulk_received = 0;
    inbox->bulk_buffered = 0;
    if (inbox->start == inbox->bytes.count && inbox->bytes.capacity > KEEP_BYTES) {
        free(inbox->bytes.items);
        memset(&inbox->bytes, 0, sizeof inbox->bytes);
        inbox->start = 0;
    }
}

// The buffer grows with the bytes that really come, not with the size that a header claims.
static bool make_room(struct inbox *inbox)
{
    if (inbox->start) {
        inbox->bytes.count -= inbox->start;
        memmove(inbox->bytes.items, inbox->bytes.items + inbox->start, inbox->bytes.count);
        inbox->start = 0;
    }
    return array_reserve(&inbox->bytes, READ_BYTES);
}

static ssize_t receive_locally(struct inbox *inbox, int socket, void *data, size_t size,
                               int *descriptor)
{
    size_t taken = inbox->mailbox.mailbox ? mailbox_take(&inbox->mailbox, data, size) : 0;
    return taken ? (ssize_t)taken : ring_receive(&inbox->ring, socket, data, size, descriptor);
}

ssize_t inbox_receive(struct inbox *inbox, int socket)
{
    if (!make_room(inbox)) {
        errno = ENOMEM;
        return -1;
    }
    uint8_t *target = inbox->bytes.items + inbox->bytes.count;
    size_t room = inbox->bytes.capacity - inbox->bytes.count;
    if (inbox->placed) {
        size_t missing = inbox->frame.header.bulk_size - inbox->bulk_received;
        target = inbox->bulk ? inbox->bulk + inbox->bulk_received : target;
        room = inbox->bulk ? missing : smaller(room, missing);
    }

    int descriptor = -1;
    ssize_t received = inbox->channel ? channel_receive(inbox->channel, socket, target, room)
                                      : receive_locally(inbox, socket, target, room, &descriptor);
    if (descriptor >= 0) {
        if (inbox->descriptor_count == COUNT_OF(inbox->descriptors)) {
            close(descriptor);
            errno = EPROTO;
            return -1;
        }
        inbox->descriptors[inbox->descriptor_count++] = descriptor;
    }
    if (received > 0) {
        *(inbox->placed ? &inbox->bulk_received : &inbox->bytes.count) += (size_t)received;
    }
    return received;
}

// Gathers a socket's bytes into frames.
#include "server/net/inbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <uv.h>

#include "proto/socket.h"
#include "server/base/arithmetic.h"
#include "server/base/descriptors.h"
#include "server/net/turn.h"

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

// How many bytes have been read from the socket.
static uint64_t position_of(const struct inbox *inbox)
{
    return inbox->channel ? inbox->channel->in.total : inbox->ring.received;
}

static void forget_arrivals_before(struct inbox *inbox, uint64_t position)
{
    while (inbox->arrival_count && inbox->arrivals[0].end < position) {
        memmove(inbox->arrivals, inbox->arrivals + 1,
                --inbox->arrival_count * sizeof *inbox->arrivals);
    }
}

void inbox_open_ring(struct inbox *inbox)
{
    forget_arrivals_before(inbox, position_of(inbox) + 1);
    ring_open(&inbox->ring);
    mailbox_open(&inbox->mailbox, inbox->ring.received);
}

void inbox_note_arrivals(struct inbox *inbox, int socket)
{
    int waiting = 0;
    ioctl(socket, FIONREAD, &waiting);
    const struct arrival arrival = {position_of(inbox) + (uint64_t)waiting, uv_hrtime()};
    size_t count = inbox->arrival_count;
    if (!count || inbox->arrivals[count - 1].end != arrival.end) {
        inbox->arrival_count = smaller(count + 1, COUNT_OF(inbox->arrivals));
        inbox->arrivals[inbox->arrival_count - 1] = arrival;
    }
}

static void date_bytes(struct inbox *inbox)
{
    forget_arrivals_before(inbox, position_of(inbox));
    inbox->arrived_at = inbox->arrival_count ? inbox->arrivals[0].time : uv_hrtime();
}

// A descriptor in the reserve is closed, so that only its own request fails.
static bool keep_descriptor(struct inbox *inbox, int descriptor)
{
    bool has_room = inbox->descriptor_count < COUNT_OF(inbox->descriptors);
    if (descriptor >= 0 && (!has_room || descriptors_left_after(descriptor) < 0)) {
        close(descriptor);
        descriptor = SOCKET_DESCRIPTOR_LOST;
    }
    if (has_room) {
        inbox->descriptors[inbox->descriptor_count++] = descriptor;
    }
    return has_room;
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
        room = smaller(inbox->bulk ? TURN_BULK_BYTES : room, missing);
    }

    if (inbox->arrival_count && !inbox_has_unread(inbox)) {
        forget_arrivals_before(inbox, position_of(inbox) + 1);
        room = inbox->arrival_count && !inbox->channel
                   ? smaller(room, inbox->arrivals[0].end - position_of(inbox))
                   : room;
    }

    int descriptor = -1;
    ssize_t received = inbox->channel ? channel_receive(inbox->channel, socket, target, room)
                                      : receive_locally(inbox, socket, target, room, &descriptor);
    if (descriptor != -1 && !keep_descriptor(inbox, descriptor)) {
        errno = EPROTO;
        return -1;
    }
    if (received > 0) {
        date_bytes(inbox);
        *(inbox->placed ? &inbox->bulk_received : &inbox->bytes.count) += (size_t)received;
    }
    return received;
}

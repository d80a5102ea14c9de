// Passes a Unix socket's bytes through a ring in shared memory.
#include "proto/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/socket.h"

#define OPEN (UINT64_C(1) << 63)

static uint64_t open_state(uint64_t socket_bytes, uint32_t tail)
{
    return OPEN | socket_bytes << 32 | tail;
}

static bool has_room(struct ring_writer *writer, size_t size)
{
    if ((uint32_t)(writer->tail - writer->head) + size > RING_BYTES) {
        writer->head = atomic_load_explicit(&writer->ring->head, memory_order_acquire);
    }
    return (uint32_t)(writer->tail - writer->head) + size <= RING_BYTES;
}

static void copy_in(struct ring *ring, uint32_t position, const uint8_t *data, size_t size)
{
    size_t offset = position % RING_BYTES;
    size_t first = MIN(size, RING_BYTES - offset);
    memcpy(ring->bytes + offset, data, first);
    memcpy(ring->bytes, data + first, size - first);
}

static void copy_out(const struct ring *ring, uint32_t position, uint8_t *data, size_t size)
{
    size_t offset = position % RING_BYTES;
    size_t first = MIN(size, RING_BYTES - offset);
    memcpy(data, ring->bytes + offset, first);
    memcpy(data + first, ring->bytes, size - first);
}

// Appends all the parts or none, and returns their size or 0.
static size_t append(struct ring_writer *writer, const struct iovec *parts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += parts[i].iov_len;
    }
    if (!has_room(writer, size)) {
        return 0;
    }
    uint32_t tail = writer->tail;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].iov_len) {
            copy_in(writer->ring, tail, parts[i].iov_base, parts[i].iov_len);
            tail += (uint32_t)parts[i].iov_len;
        }
    }
    uint64_t expected = open_state(writer->sent, writer->tail);
    if (!atomic_compare_exchange_strong(&writer->ring->state, &expected,
                                        open_state(writer->sent, tail))) {
        return 0;
    }
    writer->tail = tail;
    return size;
}

ssize_t ring_send(struct ring_writer *writer, int socket, const struct iovec *parts, size_t count,
                  int descriptor)
{
    ssize_t size = writer->ring && descriptor < 0 ? (ssize_t)append(writer, parts, count) : 0;
    if (size) {
        return size;
    }
    size = socket_send(socket, parts, count, descriptor);
    writer->sent += size > 0 ? (size_t)size : 0;
    if (writer->ring) {
        atomic_fetch_and(&writer->ring->state, ~OPEN);
    }
    return size;
}

ssize_t ring_receive(struct ring_reader *reader, int socket, void *data, size_t size,
                     int *descriptor)
{
    if (!ring_has_unread(reader)) {
        ring_close(reader);
    }
    if (!ring_has_unread(reader)) {
        ssize_t received = descriptor ? socket_receive(socket, data, size, descriptor)
                                      : TEMP_FAILURE_RETRY(recv(socket, data, size, 0));
        reader->received += received > 0 ? (size_t)received : 0;
        return received;
    }
    size = MIN(size, (uint32_t)(reader->tail - reader->head));
    copy_out(reader->ring, reader->head, data, size);
    reader->head += (uint32_t)size;
    atomic_store_explicit(&reader->ring->head, reader->head, memory_order_release);
    if (descriptor) {
        *descriptor = -1;
    }
    return (ssize_t)size;
}

void ring_open(struct ring_reader *reader)
{
    if (reader->ring && !reader->is_open) {
        reader->is_open = true;
        atomic_store(&reader->ring->state, open_state(reader->received, reader->tail));
    }
}

// The writer can store any state, so no more than a full ring counts as unread.
static void take_state(struct ring_reader *reader, uint64_t state)
{
    reader->tail = reader->head + MIN((uint32_t)state - reader->head, (uint32_t)RING_BYTES);
    reader->is_open = state & OPEN;
}

void ring_close(struct ring_reader *reader)
{
    if (reader->is_open) {
        take_state(reader, atomic_fetch_and(&reader->ring->state, ~OPEN) & ~OPEN);
    }
}

void ring_poll(struct ring_reader *reader)
{
    if (reader->is_open) {
        take_state(reader, atomic_load_explicit(&reader->ring->state, memory_order_acquire));
    }
}

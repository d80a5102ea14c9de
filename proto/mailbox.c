// Passes a Unix socket's bytes through shared memory.
#include "proto/mailbox.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/socket.h"

// A state's low bits. The rest is the socket's count while it is open, and then the size.
enum {
    CLOSED,
    OPEN,
    FILLED,
    STATES = 4
};

static size_t put(struct mailbox_writer *writer, const struct iovec *parts, size_t count)
{
    struct mailbox *mailbox = writer->mailbox;
    uint64_t open = writer->sent * STATES + OPEN;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += parts[i].iov_len;
    }
    if (size == 0 || size > MAILBOX_BYTES || atomic_load(&mailbox->state) != open) {
        return 0;
    }
    uint8_t *end = mailbox->bytes;
    for (size_t i = 0; i < count; i++) {
        end = parts[i].iov_len ? mempcpy(end, parts[i].iov_base, parts[i].iov_len) : end;
    }
    return atomic_compare_exchange_strong(&mailbox->state, &open, size * STATES + FILLED) ? size
                                                                                          : 0;
}

ssize_t mailbox_send(struct mailbox_writer *writer, int socket, const struct iovec *parts,
                     size_t count, int descriptor)
{
    ssize_t size = writer->mailbox && descriptor < 0 ? (ssize_t)put(writer, parts, count) : 0;
    if (size == 0) {
        size = socket_send(socket, parts, count, descriptor);
        writer->sent += size > 0 ? (size_t)size : 0;
    }
    return size;
}

ssize_t mailbox_receive(struct mailbox_reader *reader, int socket, void *data, size_t size,
                        int *descriptor)
{
    mailbox_close(reader);
    if (!mailbox_has_unread(reader)) {
        ssize_t received = descriptor ? socket_receive(socket, data, size, descriptor)
                                      : TEMP_FAILURE_RETRY(recv(socket, data, size, 0));
        reader->received += received > 0 ? (size_t)received : 0;
        return received;
    }
    size = MIN(size, reader->end - reader->start);
    memcpy(data, reader->mailbox->bytes + reader->start, size);
    reader->start += size;
    if (descriptor) {
        *descriptor = -1;
    }
    return (ssize_t)size;
}

void mailbox_open(struct mailbox_reader *reader)
{
    if (reader->mailbox && !reader->is_open && !mailbox_has_unread(reader)) {
        reader->is_open = true;
        atomic_store_explicit(&reader->mailbox->state, reader->received * STATES + OPEN,
                              memory_order_release);
    }
}

// The peer can write any state, so the size is capped at that of a full mailbox.
void mailbox_close(struct mailbox_reader *reader)
{
    if (reader->is_open) {
        uint64_t state = atomic_exchange(&reader->mailbox->state, CLOSED);
        reader->is_open = false;
        reader->start = 0;
        reader->end = state % STATES == FILLED ? MIN(state / STATES, MAILBOX_BYTES) : 0;
    }
}

bool mailbox_is_filled(const struct mailbox_reader *reader)
{
    return reader->is_open &&
           atomic_load_explicit(&reader->mailbox->state, memory_order_relaxed) % STATES != OPEN;
}

// Mailboxes: what clients of Kiln 0.1 share in place of rings.
#include "server/net/mailbox.h"

#include <string.h>

#include "server/base/arithmetic.h"

// A state's low bits. The rest is the socket's count while it is open, and then the size.
enum {
    CLOSED,
    OPEN,
    FILLED,
    STATES = 4
};

size_t mailbox_put(struct mailbox *mailbox, uint64_t sent, const struct iovec *parts, size_t count)
{
    uint64_t open = sent * STATES + OPEN;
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

size_t mailbox_take(struct mailbox_reader *reader, void *data, size_t size)
{
    mailbox_close(reader);
    size = smaller(size, reader->end - reader->start);
    if (size) {
        memcpy(data, reader->mailbox->bytes + reader->start, size);
        reader->start += size;
    }
    return size;
}

void mailbox_open(struct mailbox_reader *reader, uint64_t received)
{
    if (reader->mailbox && !reader->is_open && !mailbox_has_unread(reader)) {
        reader->is_open = true;
        atomic_store_explicit(&reader->mailbox->state, received * STATES + OPEN,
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
        reader->end = state % STATES == FILLED ? smaller(state / STATES, MAILBOX_BYTES) : 0;
    }
}

void mailbox_poll(struct mailbox_reader *reader)
{
    if (reader->is_open &&
        atomic_load_explicit(&reader->mailbox->state, memory_order_relaxed) % STATES != OPEN) {
        mailbox_close(reader);
    }
}

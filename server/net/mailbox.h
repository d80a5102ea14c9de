// Mailboxes: what clients of Kiln 0.1 share in place of rings. See proto/ring.h for how they keep
// their order with the socket. A mailbox differs in that it takes one write each time it is opened.
#pragma once

#include "proto/ring.h"

enum {
    MAILBOX_BYTES = 8192 - sizeof(uint64_t)
};

struct mailbox {
    _Atomic uint64_t state;
    uint8_t bytes[MAILBOX_BYTES];
};

// What a client shares.
struct mailboxes {
    struct mailbox requests;
    struct mailbox replies;
};

struct mailbox_reader {
    struct mailbox *mailbox; // or NULL
    bool is_open;
    size_t start; // of what was put in the mailbox, and has not been taken yet
    size_t end;
};

// Puts all the parts in or none, and returns their size or 0. `sent` counts the socket's bytes.
size_t mailbox_put(struct mailbox *mailbox, uint64_t sent, const struct iovec *parts, size_t count);

// Closes the mailbox, and takes up to `size` of its bytes. Returns how many.
size_t mailbox_take(struct mailbox_reader *reader, void *data, size_t size);

static inline bool mailbox_has_unread(const struct mailbox_reader *reader)
{
    return reader->start < reader->end;
}

// As for a ring. `received` counts the socket's bytes.
void mailbox_open(struct mailbox_reader *reader, uint64_t received);
void mailbox_close(struct mailbox_reader *reader);

// Closes the mailbox if the writer has filled it.
void mailbox_poll(struct mailbox_reader *reader);

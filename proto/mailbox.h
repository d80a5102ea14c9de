// Passes a Unix socket's bytes through shared memory while their reader is polling.
//
// The socket sets the order. A reader that is about to poll opens its mailbox, stating how many
// bytes it has had from the socket. A writer that has sent just so many may put its next bytes in
// the mailbox instead. The reader closes the mailbox before it reads the socket or sleeps, so
// nothing overtakes, and nobody needs waking. Bytes are copied out before they are looked at.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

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

// For both, zero is the start of a stream, with no mailbox yet.
struct mailbox_writer {
    struct mailbox *mailbox;
    uint64_t sent; // through the socket
};

struct mailbox_reader {
    struct mailbox *mailbox;
    uint64_t received; // through the socket
    bool is_open;
    size_t start; // of what was put in the mailbox, and has not been taken yet
    size_t end;
};

// As socket_send and socket_receive. A reader that takes no descriptors gives NULL.
ssize_t mailbox_send(struct mailbox_writer *writer, int socket, const struct iovec *parts,
                     size_t count, int descriptor);
ssize_t mailbox_receive(struct mailbox_reader *reader, int socket, void *data, size_t size,
                        int *descriptor);

// Whether mailbox_receive has bytes that poll will not tell of.
static inline bool mailbox_has_unread(const struct mailbox_reader *reader)
{
    return reader->start < reader->end;
}

// Both do nothing if there is no mailbox. After closing, ask mailbox_has_unread.
void mailbox_open(struct mailbox_reader *reader);
void mailbox_close(struct mailbox_reader *reader);

// Whether the reader's mailbox is open, and the writer has put bytes in it.
bool mailbox_is_filled(const struct mailbox_reader *reader);

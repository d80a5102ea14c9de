// A short cut for a Unix socket's bytes, through shared memory, while their reader is polling
// anyway.
//
// The socket stays the stream. A reader that is about to poll opens its hatch, stating how many
// bytes it has had from the socket. A writer that has sent just so many may put its next bytes in
// the hatch instead. The reader closes the hatch before it reads the socket or sleeps, so nothing
// overtakes, and nobody needs waking. Bytes are copied out before they are looked at.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

enum {
    HATCH_BYTES = 8192 - sizeof(uint64_t)
};

struct hatch {
    _Atomic uint64_t state;
    uint8_t bytes[HATCH_BYTES];
};

// What a client shares.
struct hatches {
    struct hatch requests;
    struct hatch replies;
};

// For both, zero is the start of a stream, with no hatch yet.
struct hatch_writer {
    struct hatch *hatch;
    uint64_t sent; // through the socket
};

struct hatch_reader {
    struct hatch *hatch;
    uint64_t received; // through the socket
    bool is_open;
    size_t start; // of what was put in the hatch, and has not been taken yet
    size_t end;
};

// As socket_send and socket_receive. A reader that takes no descriptors gives NULL.
ssize_t hatch_send(struct hatch_writer *writer, int socket, const struct iovec *parts, size_t count,
                   int descriptor);
ssize_t hatch_receive(struct hatch_reader *reader, int socket, void *data, size_t size,
                      int *descriptor);

// Whether hatch_receive has bytes that poll will not tell of.
static inline bool hatch_has_unread(const struct hatch_reader *reader)
{
    return reader->start < reader->end;
}

// Both do nothing if there is no hatch. After closing, ask hatch_has_unread.
void hatch_open(struct hatch_reader *reader);
void hatch_close(struct hatch_reader *reader);

// Whether it is open, and something has been put in it.
bool hatch_is_filled(const struct hatch_reader *reader);

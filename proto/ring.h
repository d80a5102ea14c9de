// Passes a Unix socket's bytes through a ring in shared memory while their reader is awake.
//
// The socket sets the order. A reader opens its ring, stating how many bytes it has had from the
// socket. A writer that has sent just so many may append to the ring instead. The reader closes the
// ring, and empties it, before it reads the socket or sleeps, so nothing overtakes and nobody needs
// waking. A writer that has used the socket closes the ring too, so a polling reader need not poll
// the socket.
//
// Neither end trusts the other: positions are bounded, and bytes are copied out before use.
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

enum {
    RING_BYTES = 16384, // a power of two, with room for some 300 small runs
    RING_LINE = 128,    // keeps the words that different cores write in different cache lines
};

// Positions count the bytes that have ever passed through the ring, modulo 2^32.
struct ring {
    // From the top: a bit that is set while the ring is open, the low 31 bits of the reader's count
    // of socket bytes, and the position after the last byte written.
    alignas(RING_LINE) _Atomic uint64_t state;
    alignas(RING_LINE) _Atomic uint32_t head; // the position of the first byte not yet read
    alignas(RING_LINE) uint8_t bytes[RING_BYTES];
};

// What a client shares.
struct rings {
    struct ring requests;
    struct ring replies;
};

// For both, zero is the start of a stream that has no ring yet.
struct ring_writer {
    struct ring *ring;
    uint64_t sent; // through the socket
    uint32_t head; // as last seen
    uint32_t tail;
};

struct ring_reader {
    struct ring *ring;
    uint64_t received; // through the socket
    bool is_open;
    uint32_t head;
    uint32_t tail; // as last seen
};

// As socket_send and socket_receive. A reader that takes no descriptors gives NULL.
ssize_t ring_send(struct ring_writer *writer, int socket, const struct iovec *parts, size_t count,
                  int descriptor);
ssize_t ring_receive(struct ring_reader *reader, int socket, void *data, size_t size,
                     int *descriptor);

// Whether ring_receive has bytes that the socket's poll will not tell of.
static inline bool ring_has_unread(const struct ring_reader *reader)
{
    return reader->head != reader->tail;
}

// Both do nothing if there is no ring. Bytes may be in the socket already when it is opened. After
// closing it, ask ring_has_unread.
void ring_open(struct ring_reader *reader);
void ring_close(struct ring_reader *reader);

// Looks for new bytes in an open ring. It is closed afterwards if the writer has used the socket.
void ring_poll(struct ring_reader *reader);

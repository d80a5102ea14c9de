// The bytes to and from the daemon: plain on a Unix socket, and through a secure channel on TCP.
#pragma once

#include "proto/channel.h"
#include "proto/error.h"
#include "proto/ring.h"

struct link {
    int socket;            // non-blocking, or -1
    struct tunnel *tunnel; // NULL on a Unix socket
    uint64_t sent;         // bytes that link_send has taken
    uint64_t received;     // bytes from the daemon, its heartbeats included
    struct rings *rings;
    struct ring_writer out;
    struct ring_reader in;
    // The program may sleep on the socket by itself, so the ring is open only during link_spin.
    bool is_watched;
    uint32_t crowding; // not 0 if other threads have lately waited for this core
};

// Takes over the channel, even on failure, and starts its heartbeats.
enum status link_secure(struct link *link, struct channel *channel, struct error *error);

// Returns the descriptor to send to the daemon, or -1. Call link_use_rings once it has agreed.
int link_add_rings(struct link *link, struct error *error);
void link_use_rings(struct link *link);

// Polls without sleeping, from now until the deadline. True if there is something for link_receive.
bool link_spin(struct link *link, int64_t start, int64_t deadline);

// Has the daemon use the socket from now on. True if link_receive has bytes that came before.
bool link_close_ring(struct link *link);

// As socket_send. What it takes must count as sent, though some may wait for link_flush.
ssize_t link_send(struct link *link, struct iovec part, int descriptor);

// False, with errno, if the socket has failed.
bool link_flush(struct link *link);
bool link_has_unsent(const struct link *link);

// As recv. `*has_more` becomes false only once poll can be trusted to tell of further bytes.
ssize_t link_receive(struct link *link, void *data, size_t room, bool *has_more);

// A link that was inherited through fork takes no other call, and the parent's is not disturbed.
void link_close(struct link *link, bool is_inherited);

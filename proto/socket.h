// Socket calls that carry a descriptor. They retry when interrupted, and never raise SIGPIPE.
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

// What socket_receive gives for a descriptor that this process had no room for.
enum {
    SOCKET_DESCRIPTOR_LOST = -2
};

// As sendmsg. Unless it is -1, `descriptor` travels with the first byte.
ssize_t socket_send(int socket, const struct iovec *parts, size_t part_count, int descriptor);

// Sends a descriptor with one byte, and never blocks, whatever the socket's mode. False with errno.
bool socket_hand_over(int socket, int descriptor);

// As recv. `descriptor` becomes the one that came with the bytes, for the caller to close, or -1.
// Several at once are an error, EPROTO.
ssize_t socket_receive(int socket, void *data, size_t size, int *descriptor);

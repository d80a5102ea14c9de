// Socket calls that carry a descriptor. They retry when interrupted, and never raise SIGPIPE.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

// As sendmsg. Unless it is -1, `descriptor` travels with the first byte.
ssize_t socket_send(int socket, const struct iovec *parts, size_t part_count, int descriptor);

// As recv. `descriptor` becomes the one that came with the bytes, for the caller to close, or -1.
// Several at once are an error, EPROTO.
ssize_t socket_receive(int socket, void *data, size_t size, int *descriptor);

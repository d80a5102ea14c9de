// Connects to a daemon over a Unix socket.
#pragma once

#include "client/lib/transport/endpoint.h"

// Returns -1, or a socket that the caller must close even if `error` is set. An endpoint without
// an address gets that of the daemon that is found.
int unix_open(struct endpoint *endpoint, int64_t deadline, struct error *error);

// Finds the daemon's socket, and connects to it.
#pragma once

#include "proto/address.h"

// How long a daemon may take to accept a connection, and again to answer hello.
enum {
    CONNECT_SECONDS = 30
};

// Returns a non-blocking socket, or -1. `wanted` may be NULL; `address` becomes the one tried last.
int discover_daemon(const char *wanted, char address[ADDRESS_BYTES], struct error *error);

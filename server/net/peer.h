// Who is at the other end of a connection, and what they may do.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "server/base/owner.h"

struct peer {
    char owner[OWNER_BYTES]; // of its named objects: "user:UID" or "token:NAME"
    char origin[64];         // "pid 4711", or an address and a port
    uint64_t token;          // the id of the one that let it in, or 0
    bool is_admin;           // root or the daemon's own user, on a Unix socket
    bool may_load;           // it may send kernels, and not only run named ones
};

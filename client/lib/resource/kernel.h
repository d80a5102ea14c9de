// Kernels, and the interface that the daemon reports for each.
#pragma once

#include "client/lib/core/object.h"
#include "proto/message.h"

struct kiln_kernel {
    struct object object;
    msgpack_zone *zone;              // holds all of the interface
    const kiln_interface *interface; // NULL until it has loaded
    bool is_sanitized;
};

// Kernels, and the interface that the daemon reports for each.
#pragma once

#include "client/lib/object.h"
#include "proto/message.h"

struct kiln_kernel {
    struct object object;
    msgpack_zone *zone;              // holds all of the interface
    const kiln_interface *interface; // NULL until it has loaded
};

// Builds the interface in `zone`. NULL on failure.
const kiln_interface *interface_parse(const msgpack_object *map, msgpack_zone *zone,
                                      struct error *error);

// False only if the kernel is known not to write the resource.
bool kernel_may_write(const kiln_kernel *kernel, const char *name);

// Turns the daemon's description of a kernel into the public structs.
#pragma once

#include <kiln/kiln.h>

#include "proto/message.h"

// Builds the interface in `zone`. NULL on failure.
const kiln_interface *interface_parse(const msgpack_object *map, msgpack_zone *zone,
                                      struct error *error);

// False only if the kernel is known not to write the resource. `interface` may be NULL.
bool interface_may_write(const kiln_interface *interface, const char *name);

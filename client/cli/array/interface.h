// Looks names up in a kernel's interface.
#pragma once

#include <kiln/kiln.h>

#include "proto/error.h"

bool interface_is_called(const char *name, const char *const *aliases, const char *wanted);

// These give NULL if nothing has that name or alias.
const kiln_resource *interface_resource(const kiln_interface *interface, const char *name);
const kiln_field *interface_field(const kiln_field *const *fields, const char *name);

// False for the block in which the HLSL compiler gathers loose globals, which are parameters.
bool interface_resource_is_declared(const kiln_resource *resource);

// Whether the kernel's file has the name, and the kernel does not use it.
bool interface_ignores(const kiln_interface *interface, const char *name);

// Records that the kernel has no `kind` of thing by that name, and lists what it does have.
enum status interface_unknown(const kiln_interface *interface, const char *kind, const char *name,
                              struct error *error);

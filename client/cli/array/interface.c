// Looks names up in a kernel's interface.
#include "client/cli/array/interface.h"

#include <stdio.h>
#include <string.h>

static bool is_listed(const char *const *names, const char *wanted)
{
    for (; *names; names++) {
        if (strcmp(*names, wanted) == 0) {
            return true;
        }
    }
    return false;
}

bool interface_is_called(const char *name, const char *const *aliases, const char *wanted)
{
    return strcmp(name, wanted) == 0 || is_listed(aliases, wanted);
}

// In both searches, one thing's own name wins over another's alias.
const kiln_resource *interface_resource(const kiln_interface *interface, const char *name)
{
    const kiln_resource *found = NULL;
    for (const kiln_resource *const *each = interface->resources; *each; each++) {
        if (strcmp((*each)->name, name) == 0 || (!found && is_listed((*each)->aliases, name))) {
            found = *each;
        }
    }
    return found;
}

const kiln_field *interface_field(const kiln_field *const *fields, const char *name)
{
    const kiln_field *found = NULL;
    for (const kiln_field *const *each = fields; *each; each++) {
        if (strcmp((*each)->name, name) == 0 || (!found && is_listed((*each)->aliases, name))) {
            found = *each;
        }
    }
    return found;
}

bool interface_ignores(const kiln_interface *interface, const char *name)
{
    return is_listed(interface->unused, name);
}

bool interface_resource_is_declared(const kiln_resource *resource)
{
    return strcmp(resource->name, "$Globals") != 0;
}

// Lengthens the error's message, as far as it has room.
static void append(struct error *error, const char *before, const char *name)
{
    size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, "%s%s", before, name);
}

enum status interface_unknown(const kiln_interface *interface, const char *kind, const char *name,
                              struct error *error)
{
    error_set(error, STATUS_NOT_FOUND, "the kernel has no %s '%s'", kind, name);
    for (size_t i = 0, listed = 0; interface->resources[i]; i++) {
        if (interface_resource_is_declared(interface->resources[i])) {
            append(error, listed++ ? ", " : "; its resources are ", interface->resources[i]->name);
        }
    }
    for (size_t i = 0; interface->parameters[i]; i++) {
        append(error, i ? ", " : "; its parameters are ", interface->parameters[i]->name);
    }
    for (size_t i = 0; interface->constants[i]; i++) {
        append(error, i ? ", " : "; its constants are ", interface->constants[i]->name);
    }
    return error->status;
}

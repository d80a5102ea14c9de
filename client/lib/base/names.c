// The public names of the release, of statuses and of scalar types.
#include <kiln/kiln.h>

#include "proto/protocol.h"
#include "proto/scalar.h"

#define X(name, text) _Static_assert((int)KILN_##name == (int)STATUS_##name, text);
STATUS_LIST(X)
#undef X

#define X(name, text, size) _Static_assert((int)KILN_##name == (int)SCALAR_##name, text);
SCALAR_LIST(X)
#undef X

_Static_assert(KILN_MAX_AXES == LIMIT_SHAPE_AXES, "a shape must fit a descriptor");

const char *kiln_version(void)
{
    return KILN_RELEASE;
}

const char *kiln_status_name(kiln_status status)
{
    return status_name((enum status)status);
}

const char *kiln_type_name(kiln_type type)
{
    return (unsigned)type <= KILN_FLOAT64 ? scalar_name((enum scalar)type) : "unknown";
}

size_t kiln_type_size(kiln_type type)
{
    return (unsigned)type <= KILN_FLOAT64 ? scalar_size((enum scalar)type) : 0;
}

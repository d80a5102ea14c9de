// Reads the descriptor structs of kiln.h.
#include "client/lib/base/descriptor.h"

#include <string.h>

// A caller's padding holds anything. If a descriptor ended in some, a later release would read a
// new field from it, and an earlier one would take it for a field that it does not know. So fields
// that are added leave no padding, before or after them.
#define ENDS_WITH(type, field)                                                                     \
    _Static_assert(offsetof(type, field) + sizeof((type){0}.field) == sizeof(type), #type)
ENDS_WITH(kiln_buffer_desc, flags);
ENDS_WITH(kiln_connect_desc, started);
ENDS_WITH(kiln_kernel_desc, sanitize);
ENDS_WITH(kiln_sampler_desc, compare);
ENDS_WITH(kiln_stream_desc, on);
ENDS_WITH(kiln_token_desc, expires);
ENDS_WITH(kiln_watch_desc, flags);

enum {
    LARGEST_DESCRIPTOR = 4096 // a larger struct_size is garbage, and not a later release
};

enum status descriptor_copy(void *target, size_t size, const void *given, struct error *error)
{
    if (!given) {
        return error_set(error, STATUS_INVALID, "the descriptor is NULL");
    }
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > LARGEST_DESCRIPTOR) {
        return error_set(error, STATUS_INVALID,
                         "the descriptor's struct_size is %zu: make it with KILN_DESC", given_size);
    }
    for (size_t i = size; i < given_size; i++) {
        if (((const uint8_t *)given)[i]) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "the descriptor sets a field at byte %zu, which libkiln %s does not "
                             "know: install a later release",
                             i, KILN_RELEASE);
        }
    }
    memset(target, 0, size);
    memcpy(target, given, given_size < size ? given_size : size);
    memcpy(target, &size, sizeof size);
    return STATUS_OK;
}

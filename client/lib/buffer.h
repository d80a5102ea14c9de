// Buffers, and the one check of a range in one.
#pragma once

#include "client/lib/object.h"

struct kiln_buffer {
    struct object object;
    kiln_buffer_desc desc; // owns `type`
    uint8_t *data;         // if shared
    size_t mapped_size;
};

// A buffer with an id, that the daemon has not heard of yet.
kiln_buffer *buffer_allocate(kiln_client *client, struct error *error);

// Keeps a copy of `desc`.
enum status buffer_set_desc(kiln_buffer *buffer, const kiln_buffer_desc *desc, struct error *error);

// Checks a range, and turns a `*size` of KILN_REST into a number of bytes.
enum status buffer_resolve(const kiln_buffer *buffer, uint64_t offset, uint64_t *size,
                           struct error *error);

// Buffers, and the one check of a range in one.
#pragma once

#include "client/lib/core/object.h"
#include "proto/writer.h"

struct kiln_buffer {
    struct object object;
    kiln_buffer_desc desc; // owns its strings
    uint8_t *data;         // if shared or mapped
    size_t mapped_size;
    bool is_read_only;
    bool is_named;
    bool has_memfd; // it is nameable, and has yet to be published
    int memfd;
    kiln_export export;
    kiln_buffer *counter; // once it has been asked for
    kiln_buffer *mips;    // likewise: one for each level
    uint32_t mip;         // which of those this is
};

static inline bool buffer_is_counter(const kiln_buffer *buffer)
{
    return buffer->object.parent && !buffer->desc.texture;
}

static inline bool buffer_is_mip(const kiln_buffer *buffer)
{
    return buffer->object.parent && buffer->desc.texture;
}

static inline bool buffer_is_named(const kiln_buffer *buffer)
{
    return (buffer->object.parent ? (const kiln_buffer *)buffer->object.parent : buffer)->is_named;
}

// A buffer with an id, that the daemon has not heard of yet.
kiln_buffer *buffer_allocate(kiln_client *client, struct error *error);

// Checks `desc`, and copies it and its strings, with a texture's size worked out. Free the copy in
// any case.
enum status buffer_desc_copy(kiln_buffer_desc *copy, const kiln_buffer_desc *desc,
                             struct error *error);
void buffer_desc_free(kiln_buffer_desc *desc);

void buffer_close_memfd(kiln_buffer *buffer);

// One entry of a map: an origin or an extent.
void buffer_write_triple(struct writer *writer, const char *key, const uint32_t numbers[3]);

// Checks a range, and turns a `*size` of KILN_REST into a number of bytes.
enum status buffer_resolve(const kiln_buffer *buffer, uint64_t offset, uint64_t *size,
                           struct error *error);

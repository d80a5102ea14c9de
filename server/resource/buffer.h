// Buffers, and the ranges of them that steps work on.
#pragma once

#include "server/resource/resource.h"

struct buffer {
    struct resource resource;
    struct slot slot;         // it has no slab if the memory is dedicated
    enum texel_format format; // of its elements as a typed buffer, if the client gave one
    struct buffer *counter;   // for append and consume; made when it is first used
};

struct range {
    struct buffer *buffer;
    uint64_t offset;
    uint64_t size;
};

#define RANGE_REST UINT64_MAX

// Makes a buffer of zeros on the device or, unless `memfd` is -1, one in that shared memory. The
// caller gets one reference, or NULL after a failure, which may be STATUS_BUSY.
struct buffer *buffer_create(struct device *device, struct waiter *waiter, uint64_t size, int memfd,
                             struct error *error);

// Makes a buffer of zeros in an allocation of its own, which can be exported. As buffer_create.
struct buffer *buffer_create_exportable(struct device *device, struct waiter *waiter, uint64_t size,
                                        struct error *error);

// The buffer's counter, or NULL after a failure, which may be STATUS_BUSY.
struct buffer *buffer_counter(struct buffer *buffer, struct waiter *waiter, struct error *error);

// NULL if the resource is a texture.
static inline struct buffer *buffer_of(struct resource *resource)
{
    return resource->is_texture ? NULL : (struct buffer *)resource;
}

// Every range that a client gives comes through here. `size` may be RANGE_REST.
enum status range_make(struct buffer *buffer, uint64_t offset, uint64_t size, struct range *range,
                       struct error *error);

bool range_overlaps(struct range a, struct range b);

static inline struct range range_whole(struct buffer *buffer)
{
    return (struct range){buffer, 0, buffer->resource.size};
}

// For callers that have checked that the part lies within the range.
static inline struct range range_part(struct range range, uint64_t offset, uint64_t size)
{
    return (struct range){range.buffer, range.offset + offset, size};
}

static inline struct gpu_span range_span(struct range range)
{
    const struct gpu_span *whole = &range.buffer->slot.span;
    return (struct gpu_span){whole->block, whole->offset + range.offset, range.size};
}

// Buffers, and the ranges of them that steps work on.
#pragma once

#include "server/engine/client.h"
#include "server/engine/waves.h"

// A texture is a buffer whose holding is an image. Its ranges always cover the whole of it.
struct buffer {
    struct object object;
    struct account *account;
    uint64_t size;
    uint64_t charge;  // to its account
    struct slot slot; // without a slab, if it has a holding instead
    struct holding holding;
    bool on_host;       // the GPU reaches it over the bus
    bool stale;         // holds its last owner's bytes, until the first batch to use it clears it
    bool conflict_free; // its ranges are never both written and used again
    struct history history;
    size_t slow_uses; // by unfinished jobs on the slow lane

    struct named *named; // if it has ever had a name, or is the counter of a buffer that has
    bool lost;           // what it holds is not what is on disk

    struct buffer *counter;       // made when it is first used
    struct gpu_image_desc texels; // of a plain buffer, at most the format
    struct gpu_sampler sampler;
    uint32_t stride;
    char *type;
    uint32_t axes;
    uint64_t shape[LIMIT_SHAPE_AXES];
};

struct range {
    struct buffer *buffer;
    uint64_t offset;
    uint64_t size;
};

#define RANGE_REST UINT64_MAX

request_fn buffer_request;

// Makes the buffer that buffer_describe wrote of, charged to the account whatever its limit. The
// caller gets one reference, or NULL after a failure, which may be STATUS_BUSY.
struct buffer *buffer_restore(struct requester *requester, const msgpack_object *description,
                              struct account *account, struct error *error);

// A copy of `data` on the host, which is nobody's and is never written. The caller gets one
// reference, or NULL if the pool has no room at once.
struct buffer *buffer_create_constant(struct engine *engine, const void *data, size_t size);

// The buffer's counter, or NULL after a failure, which may be STATUS_BUSY.
struct buffer *buffer_counter(struct buffer *buffer, struct requester *requester,
                              struct error *error);

static inline bool buffer_is_texture(const struct buffer *buffer)
{
    return buffer->texels.kind != TEXTURE_NONE;
}

// Charges the buffer's account for more memory, until the buffer goes.
void buffer_charge(struct buffer *buffer, uint64_t size);

// Gives the buffer its entry in the catalog, and charges it to that entry's owner from now on.
void buffer_name(struct buffer *buffer, struct named *named);

void buffer_lose(struct buffer *buffer);

// Writes the result of `open`.
void buffer_describe(const struct buffer *buffer, struct writer *writer);

// Every range that a client gives comes through here. `size` may be RANGE_REST.
enum status range_make(struct buffer *buffer, uint64_t offset, uint64_t size, struct range *range,
                       struct error *error);

bool range_overlaps(struct range a, struct range b);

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

// Buffers, and the ranges of them that steps work on.
#include "server/resource/buffer.h"

#include <inttypes.h>

#include "server/base/arithmetic.h"

static void destroy(struct object *object)
{
    struct buffer *buffer = (struct buffer *)object;
    pool_give(&buffer->resource.device->pool, &buffer->slot);
    object_release(buffer->counter);
    resource_free(&buffer->resource);
}

struct buffer *buffer_create(struct device *device, struct waiter *waiter, uint64_t size, int memfd,
                             struct error *error)
{
    struct buffer *buffer = resource_allocate(device, sizeof *buffer, destroy, error);
    if (!buffer) {
        return NULL;
    }
    struct resource *resource = &buffer->resource;
    resource->size = size;
    resource->on_host = memfd >= 0;
    resource->needs_clear = !resource->on_host;
    if (resource->on_host) {
        resource->dedicated = allocator_import(device, waiter, memfd, larger(size, 1), error);
        buffer->slot.span.block = resource->dedicated ? resource->dedicated->block : NULL;
    } else {
        allocator_take(device, waiter, GPU_DEVICE, larger(size, 1), &buffer->slot, error);
    }
    if (error->status) {
        object_release(buffer);
        return NULL;
    }
    return buffer;
}

struct buffer *buffer_create_exportable(struct device *device, struct waiter *waiter, uint64_t size,
                                        struct error *error)
{
    struct dedicated *memory = allocator_exportable(device, waiter, size, error);
    struct buffer *buffer =
        memory ? resource_allocate(device, sizeof *buffer, destroy, error) : NULL;
    if (!buffer) {
        object_release(memory);
        return NULL;
    }
    buffer->resource.size = size;
    buffer->resource.needs_clear = true;
    buffer->resource.dedicated = memory;
    buffer->slot.span = (struct gpu_span){memory->block, 0, size};
    return buffer;
}

struct buffer *buffer_counter(struct buffer *buffer, struct waiter *waiter, struct error *error)
{
    if (buffer->counter || error->status) {
        return buffer->counter;
    }
    buffer->counter = buffer_create(buffer->resource.device, waiter, sizeof(uint32_t), -1, error);
    if (buffer->counter) {
        buffer->counter->resource.name = object_retain(buffer->resource.name);
        buffer->counter->resource.is_counter = true;
        buffer->counter->resource.lost = buffer->resource.lost;
    }
    return buffer->counter;
}

enum status range_make(struct buffer *buffer, uint64_t offset, uint64_t size, struct range *range,
                       struct error *error)
{
    if (offset > buffer->resource.size) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "offset %" PRIu64 " is outside a buffer of %" PRIu64 " bytes", offset,
                         buffer->resource.size);
    }
    uint64_t rest = buffer->resource.size - offset;
    if (size != RANGE_REST && size > rest) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "%" PRIu64 " bytes from offset %" PRIu64 " end outside a buffer of "
                         "%" PRIu64 " bytes",
                         size, offset, buffer->resource.size);
    }
    *range = (struct range){buffer, offset, smaller(size, rest)};
    return STATUS_OK;
}

bool range_overlaps(struct range a, struct range b)
{
    return a.buffer == b.buffer &&
           larger(a.offset, b.offset) < smaller(a.offset + a.size, b.offset + b.size);
}

// Gets memory from the driver, and gives it back, without blocking the loop.
#pragma once

#include "server/resource/device.h"

// Memory that is one resource's alone, and not from the pool. The last release frees it in a task.
struct dedicated {
    struct object object;
    struct device *device;
    struct gpu_block *block; // a client's own pages or an export, or else
    struct gpu_image *image;
    struct gpu_render_target *render_target; // for drawing into the image
};

// These may fail with STATUS_BUSY: see task.h. All but the first give one reference, or NULL.
enum status allocator_take(struct device *device, struct waiter *waiter, enum gpu_place place,
                           uint64_t size, struct slot *slot, struct error *error);
struct dedicated *allocator_import(struct device *device, struct waiter *waiter, int memfd,
                                   uint64_t size, struct error *error);
struct dedicated *allocator_exportable(struct device *device, struct waiter *waiter, uint64_t size,
                                       struct error *error);
struct dedicated *allocator_image(struct device *device, struct waiter *waiter,
                                  const struct gpu_image_desc *desc, struct error *error);

// Gives back the slabs that nobody has used since the last call.
void allocator_trim(struct device *device);

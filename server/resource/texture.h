// Textures, and the boxes of them that steps work on.
#pragma once

#include "server/resource/resource.h"
#include "server/resource/sampler.h"

// Its resource's size is that of all its mip levels.
struct texture {
    struct resource resource;
    struct gpu_image_desc desc;
    struct sampler sampler; // for a kernel that asks for the texture's own
};

// Reads a texture's kind, format, extent and mip levels from a request, and checks that they go
// together.
enum status texture_read_desc(const struct device *device, const msgpack_object *message,
                              struct gpu_image_desc *desc, struct error *error);

// The caller gets one reference, or NULL after a failure, which may be STATUS_BUSY.
struct texture *texture_create(struct device *device, struct waiter *waiter,
                               const struct gpu_image_desc *desc, struct error *error);

// NULL if the resource is a buffer.
static inline struct texture *texture_of(struct resource *resource)
{
    return resource->is_texture ? (struct texture *)resource : NULL;
}

// A box within one mip level.
struct texture_part {
    struct gpu_box box;
    uint8_t mip;
    bool names_mip; // otherwise it is in the first, and some steps take it for all the levels
};

// Reads the part that an argument gives, which by default is the whole first level.
enum status texture_read_part(const struct texture *texture, const msgpack_object *argument,
                              struct texture_part *part, struct error *error);

struct gpu_box texture_mip_box(const struct gpu_image_desc *desc, uint32_t mip);
uint64_t texture_box_bytes(const struct gpu_image_desc *desc, struct gpu_box box);

// The bytes of the levels before `mip`, which may be the number of levels.
uint64_t texture_mip_offset(const struct gpu_image_desc *desc, uint32_t mip);

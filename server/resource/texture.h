// Textures, and the boxes of them that steps work on.
#pragma once

#include "server/resource/resource.h"

struct texture {
    struct resource resource;
    struct gpu_image_desc desc;
    struct gpu_sampler sampler; // for a kernel that asks for the texture's own
};

// Reads a texture's kind, format and extent from a request, and checks that they go together.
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

// Reads the box of an argument, which by default is the whole texture.
enum status texture_read_box(const struct texture *texture, const msgpack_object *argument,
                             struct gpu_box *box, struct error *error);

static inline struct gpu_box texture_whole_box(const struct gpu_image_desc *desc)
{
    return (struct gpu_box){.extent = {desc->extent[0], desc->extent[1], desc->extent[2]}};
}

uint64_t texture_box_bytes(const struct gpu_image_desc *desc, struct gpu_box box);

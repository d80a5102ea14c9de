// What is particular to those buffers that are textures.
#include "server/engine/texture.h"

#include <inttypes.h>

#include "server/engine/sampler.h"

// No device goes further, and products of three such numbers cannot overflow.
enum {
    LARGEST_SIDE = 1 << 16
};

// Axes that are left out keep their values.
static void read_axes(struct value value, uint32_t axes[3], struct error *error)
{
    for (size_t axis = value_array(value, 3, error).size; axis-- > 0;) {
        axes[axis] = value_uint(message_item(value.object, axis, value.name), LARGEST_SIDE, error);
    }
}

static const char *shape_rule(enum texture_kind kind, const uint32_t extent[3])
{
    if (!extent[0] || !extent[1] || !extent[2]) {
        return "has no side of 0";
    }
    switch (kind) {
    case TEXTURE_1D:
        return extent[1] > 1 || extent[2] > 1 ? "has only a width" : NULL;
    case TEXTURE_2D:
        return extent[2] > 1 ? "has no depth" : NULL;
    case TEXTURE_CUBE:
        return extent[0] != extent[1] || extent[2] != 6 ? "has six square layers" : NULL;
    default:
        return NULL;
    }
}

enum status texture_read(struct buffer *texture, const msgpack_object *message, struct error *error)
{
    struct gpu_image_desc *desc = &texture->texels;
    struct gpu_box box = {.extent = {0, 1, desc->kind == TEXTURE_CUBE ? 6 : 1}};
    read_axes(message_field(message, "extent"), box.extent, error);
    memcpy(desc->extent, box.extent, sizeof desc->extent);
    texture->sampler = value_sampler(message_field(message, "sampler"), error);
    texture->size = texture_box_bytes(texture, &box);

    const char *rule = desc->format ? shape_rule(desc->kind, box.extent) : "needs a format";
    if (rule) {
        error_set(error, STATUS_INVALID, "a %s texture %s (its extent is %ux%ux%u)",
                  texture_kind_name(desc->kind), rule, box.extent[0], box.extent[1], box.extent[2]);
    }
    if (texture->size > texture->object.engine->device->largest_block) {
        error_set(error, STATUS_NO_MEMORY,
                  "a texture of %" PRIu64
                  " bytes is more memory than the device gives in one piece",
                  texture->size);
    }
    return error->status;
}

enum status texture_read_box(const struct buffer *texture, const msgpack_object *range,
                             struct gpu_box *box, struct error *error)
{
    const uint32_t *whole = texture->texels.extent;
    *box = (struct gpu_box){0};
    read_axes(message_field(range, "origin"), box->origin, error);
    for (int axis = 0; axis < 3; axis++) {
        box->extent[axis] = box->origin[axis] < whole[axis] ? whole[axis] - box->origin[axis] : 0;
    }
    read_axes(message_field(range, "extent"), box->extent, error);
    for (int axis = 0; axis < 3; axis++) {
        if (box->origin[axis] + box->extent[axis] > whole[axis]) {
            return error_set(error, STATUS_OUT_OF_RANGE,
                             "a box of %ux%ux%u at (%u, %u, %u) ends outside a texture of %ux%ux%u",
                             box->extent[0], box->extent[1], box->extent[2], box->origin[0],
                             box->origin[1], box->origin[2], whole[0], whole[1], whole[2]);
        }
    }
    uint64_t bytes = texture_box_bytes(texture, box);
    uint64_t size = value_uint_or(message_field(range, "size"), RANGE_REST, UINT64_MAX, error);
    if (value_uint_or(message_field(range, "offset"), 0, UINT64_MAX, error) ||
        (size != RANGE_REST && size != bytes)) {
        error_set(error, STATUS_INVALID,
                  "a texture is given whole or as a box, here of %" PRIu64
                  " bytes, and not as a range of bytes",
                  bytes);
    }
    return error->status;
}

uint64_t texture_box_bytes(const struct buffer *texture, const struct gpu_box *box)
{
    return (uint64_t)box->extent[0] * box->extent[1] * box->extent[2] *
           texel_size(texture->texels.format);
}

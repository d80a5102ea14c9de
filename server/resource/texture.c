// Textures, and the boxes of them that steps work on.
#include "server/resource/texture.h"

#include <inttypes.h>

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
        return extent[0] != extent[1] || extent[2] != CUBE_FACES ? "has six square layers" : NULL;
    case TEXTURE_CUBE_ARRAY:
        return extent[0] != extent[1] || extent[2] % CUBE_FACES
                   ? "has six square layers for each cube"
                   : NULL;
    default:
        return NULL;
    }
}

enum status texture_read_desc(const struct device *device, const msgpack_object *message,
                              struct gpu_image_desc *desc, struct error *error)
{
    enum texture_kind kind = texture_kind_read(message, error);
    enum texel_format format = value_texel_format(message_field(message, "format"), error);
    *desc = (struct gpu_image_desc){kind, format, {0, 1, kind >= TEXTURE_CUBE ? CUBE_FACES : 1}};
    read_axes(message_field(message, "extent"), desc->extent, error);
    const char *rule = format ? shape_rule(kind, desc->extent) : "needs a format";
    if (rule) {
        return error_set(error, STATUS_INVALID, "a %s texture %s (its extent is %ux%ux%u)",
                         texture_kind_name(kind), rule, desc->extent[0], desc->extent[1],
                         desc->extent[2]);
    }
    desc->mips = value_uint_or(message_field(message, "mips"), 1, UINT32_MAX, error);
    uint32_t most = mip_count(kind, desc->extent);
    if (desc->mips < 1 || desc->mips > most) {
        return error_set(error, STATUS_INVALID,
                         "a %s texture of %ux%ux%u has 1 to %u mip levels, not %u",
                         texture_kind_name(kind), desc->extent[0], desc->extent[1], desc->extent[2],
                         most, desc->mips);
    }
    uint64_t size = texture_mip_offset(desc, desc->mips);
    if (size > device->info->largest_block) {
        error_set(error, STATUS_NO_MEMORY,
                  "a texture of %" PRIu64
                  " bytes is more memory than the device gives in one piece",
                  size);
    }
    return error->status;
}

static void destroy(struct object *object)
{
    resource_free((struct resource *)object);
}

struct texture *texture_create(struct device *device, struct waiter *waiter,
                               const struct gpu_image_desc *desc, struct error *error)
{
    struct dedicated *image = allocator_image(device, waiter, desc, error);
    struct texture *texture =
        image ? resource_allocate(device, sizeof *texture, destroy, error) : NULL;
    if (!texture) {
        object_release(image);
        return NULL;
    }
    texture->desc = *desc;
    texture->resource.is_texture = true;
    texture->resource.size = texture_mip_offset(desc, desc->mips);
    texture->resource.dedicated = image;
    texture->resource.needs_clear = true;
    return texture;
}

enum status texture_read_part(const struct texture *texture, const msgpack_object *argument,
                              struct texture_part *part, struct error *error)
{
    struct value named = message_field(argument, "mip");
    uint32_t mip = value_uint_or(named, 0, UINT32_MAX, error);
    if (mip >= texture->desc.mips) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "the texture has no mip level %u: its last is %u", mip,
                         texture->desc.mips - 1);
    }
    *part = (struct texture_part){.mip = (uint8_t)mip, .names_mip = named.object != NULL};
    const struct gpu_box level = texture_mip_box(&texture->desc, mip);
    const uint32_t *whole = level.extent;
    struct gpu_box *box = &part->box;
    read_axes(message_field(argument, "origin"), box->origin, error);
    for (int axis = 0; axis < 3; axis++) {
        box->extent[axis] = box->origin[axis] < whole[axis] ? whole[axis] - box->origin[axis] : 0;
    }
    read_axes(message_field(argument, "extent"), box->extent, error);
    for (int axis = 0; axis < 3; axis++) {
        if (box->origin[axis] + box->extent[axis] > whole[axis]) {
            return error_set(error, STATUS_OUT_OF_RANGE,
                             "a box of %ux%ux%u at (%u, %u, %u) ends outside a texture of %ux%ux%u",
                             box->extent[0], box->extent[1], box->extent[2], box->origin[0],
                             box->origin[1], box->origin[2], whole[0], whole[1], whole[2]);
        }
    }
    uint64_t bytes = texture_box_bytes(&texture->desc, *box);
    uint64_t size = value_uint_or(message_field(argument, "size"), bytes, UINT64_MAX, error);
    if (value_uint_or(message_field(argument, "offset"), 0, UINT64_MAX, error) || size != bytes) {
        error_set(error, STATUS_INVALID,
                  "a texture is given whole or as a box, here of %" PRIu64
                  " bytes, and not as a range of bytes",
                  bytes);
    }
    return error->status;
}

uint64_t texture_box_bytes(const struct gpu_image_desc *desc, struct gpu_box box)
{
    return (uint64_t)box.extent[0] * box.extent[1] * box.extent[2] * texel_size(desc->format);
}

struct gpu_box texture_mip_box(const struct gpu_image_desc *desc, uint32_t mip)
{
    struct gpu_box box = {0};
    mip_extent(desc->kind, desc->extent, mip, box.extent);
    return box;
}

uint64_t texture_mip_offset(const struct gpu_image_desc *desc, uint32_t mip)
{
    uint64_t offset = 0;
    while (mip-- > 0) {
        offset += texture_box_bytes(desc, texture_mip_box(desc, mip));
    }
    return offset;
}

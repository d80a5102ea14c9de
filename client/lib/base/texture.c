// Textures: their formats, their sizes, and the boxes that ranges of their bytes stand for.
#include "client/lib/base/texture.h"

#include <inttypes.h>

#include "proto/array.h"
#include "proto/texel.h"

_Static_assert((int)KILN_TEXTURE_CUBE_ARRAY == (int)TEXTURE_CUBE_ARRAY, "the kinds must agree");

static const kiln_format formats[] = {
#define X(name, type, components, shader_type, vulkan)                                             \
    {#name, KILN_##type, components, KILN_##shader_type},
    TEXEL_FORMAT_LIST(X)
#undef X
};

const kiln_format *kiln_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}

const kiln_format *kiln_format_find(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

// UINT64_MAX if that overflows.
uint64_t texture_bytes(const kiln_buffer_desc *desc, const uint32_t extent[3])
{
    const kiln_format *format = kiln_format_find(desc->format);
    uint64_t size = format->components * kiln_type_size(format->type);
    for (size_t axis = 0; axis < 3; axis++) {
        if (__builtin_mul_overflow(size, extent[axis], &size)) {
            return UINT64_MAX;
        }
    }
    return size;
}

static enum status complete_mips(kiln_buffer_desc *desc, struct error *error)
{
    uint32_t most = mip_count((enum texture_kind)desc->texture, desc->extent);
    desc->mips = desc->mips == KILN_ALL_MIPS ? most : desc->mips + !desc->mips;
    if (desc->mips > most) {
        return error_set(error, STATUS_INVALID,
                         "a texture of %ux%ux%u has 1 to %u mip levels, not %" PRIu64,
                         desc->extent[0], desc->extent[1], desc->extent[2], most, desc->mips);
    }
    return STATUS_OK;
}

enum status texture_complete(kiln_buffer_desc *desc, struct error *error)
{
    if (desc->format && !kiln_format_find(desc->format)) {
        return error_set(error, STATUS_INVALID,
                         "'%.200s' is not a format such as r32f, rgba8 or rgba16f", desc->format);
    }
    if ((unsigned)desc->texture > KILN_TEXTURE_CUBE_ARRAY) {
        return error_set(error, STATUS_INVALID, "%d is not a kiln_texture_kind",
                         (int)desc->texture);
    }
    if (!desc->texture) {
        return desc->mips > 1 ? error_set(error, STATUS_INVALID, "only a texture has mip levels")
                              : STATUS_OK;
    }
    if (!desc->format) {
        return error_set(error, STATUS_INVALID, "a texture needs a format, such as rgba8");
    }
    if (desc->shared) {
        return error_set(error, STATUS_INVALID,
                         "a texture cannot be shared: copy it to or from a shared buffer");
    }
    uint32_t *extent = desc->extent;
    if (desc->texture >= KILN_TEXTURE_CUBE && !extent[2]) {
        extent[2] = CUBE_FACES;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] += !extent[axis];
    }
    desc->size = texture_bytes(desc, extent);
    if (desc->size > INT64_MAX) {
        return error_set(error, STATUS_OVER_LIMIT, "a texture of %ux%ux%u fits in no memory",
                         extent[0], extent[1], extent[2]);
    }
    return complete_mips(desc, error);
}

kiln_buffer_desc texture_describe_mip(const kiln_buffer_desc *desc, uint32_t mip)
{
    kiln_buffer_desc level =
        KILN_DESC(kiln_buffer_desc, .format = desc->format, .texture = desc->texture,
                  .sampler = desc->sampler, .mips = 1);
    mip_extent((enum texture_kind)desc->texture, desc->extent, mip, level.extent);
    level.size = texture_bytes(desc, level.extent);
    return level;
}

enum status texture_check_box(const kiln_buffer_desc *desc, const struct box *box,
                              struct error *error)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if ((uint64_t)box->origin[axis] + box->extent[axis] > desc->extent[axis]) {
            return error_set(error, STATUS_OUT_OF_RANGE,
                             "a box of %ux%ux%u at (%u, %u, %u) leaves a texture of %ux%ux%u",
                             box->extent[0], box->extent[1], box->extent[2], box->origin[0],
                             box->origin[1], box->origin[2], desc->extent[0], desc->extent[1],
                             desc->extent[2]);
        }
    }
    return STATUS_OK;
}

static uint64_t row_bytes(const kiln_buffer_desc *desc)
{
    return desc->size / desc->extent[2] / desc->extent[1];
}

enum status texture_check_rows(const kiln_buffer_desc *desc, uint64_t offset, uint64_t size,
                               struct error *error)
{
    uint64_t row = row_bytes(desc);
    if (offset % row || size % row) {
        return error_set(error, STATUS_INVALID,
                         "%" PRIu64 " bytes at offset %" PRIu64 " are not whole rows of %" PRIu64
                         " bytes: for another part of a texture, use kiln_argument_crop",
                         size, offset, row);
    }
    return STATUS_OK;
}

struct box texture_first_box(const kiln_buffer_desc *desc, uint64_t offset, uint64_t size)
{
    uint32_t height = desc->extent[1];
    uint64_t first = offset / row_bytes(desc);
    uint64_t rows = size / row_bytes(desc);
    uint32_t y = (uint32_t)(first % height);
    struct box box = {{0, y, (uint32_t)(first / height)}, {desc->extent[0], height - y, 1}};
    if (rows < height - y) {
        box.extent[1] = (uint32_t)rows;
    } else if (y == 0) {
        box.extent[2] = (uint32_t)(rows / height);
    }
    return box;
}

// Makes textures from arrays, and arrays from textures. A typed buffer counts as one of one axis.
#include "client/cli/resources/texture.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/array/texels.h"
#include "client/cli/formats/format.h"
#include "client/cli/support/diagnostic.h"

enum {
    CUBE_FACES = 6
};

static const struct {
    uint32_t axes;
    const char *name;
    const char *size;  // as the user gives it
    const char *shape; // of an array, without the channels
} kinds[] = {
    [KILN_NO_TEXTURE] = {1, "typed buffer", "COUNT", "N"},
    [KILN_TEXTURE_1D] = {1, "1D texture", "W", "W"},
    [KILN_TEXTURE_2D] = {2, "2D texture", "WxH", "H, W"},
    [KILN_TEXTURE_3D] = {3, "3D texture", "WxHxD", "D, H, W"},
    [KILN_TEXTURE_2D_ARRAY] = {3, "texture array", "WxHxLAYERS", "LAYERS, H, W"},
    [KILN_TEXTURE_CUBE] = {3, "cube texture", "WxH", "6, H, W"},
    [KILN_TEXTURE_CUBE_ARRAY] = {3, "cube array", "WxHxLAYERS", "LAYERS, H, W"},
};

enum status texture_parse_format(const char *text, void *target, struct error *error)
{
    const kiln_format **format = target;
    *format = kiln_format_find(text);
    if (!*format) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not a format such as r32f, rgba8, rgba16f or r32ui", text);
    }
    return STATUS_OK;
}

enum status texture_parse(const char *text, void *target, struct error *error)
{
    struct texture_choice *choice = target;
    size_t length = strcspn(text, ":");
    char *size = strndup(text, length);
    if (!size) {
        return error_no_memory(error);
    }
    if (parse_box(size, &choice->size, error) == STATUS_OK && text[length]) {
        texture_parse_format(text + length + 1, &choice->format, error);
    }
    free(size);
    return error->status;
}

bool texture_is_wanted(const kiln_resource *resource)
{
    return resource->kind == KILN_SAMPLED_TEXTURE || resource->kind == KILN_STORAGE_TEXTURE;
}

const kiln_format *texture_default_format(const kiln_resource *resource)
{
    if (resource->format) {
        return kiln_format_find(resource->format);
    }
    const kiln_field *element = resource->fields[0];
    if (!element) {
        return NULL;
    }
    bool is_padded = element->columns == 3 && texture_is_wanted(resource);
    return texels_find_format(element->type, element->columns + is_padded, element->type);
}

// `axes` decides only where neither the user nor the shader does.
static kiln_texture_kind choose_kind(const kiln_resource *resource,
                                     const struct texture_choice *choice, uint32_t axes)
{
    if (choice->kind) {
        return choice->kind;
    }
    if (resource) {
        return resource->texture;
    }
    axes = choice->size.axes ? choice->size.axes : axes;
    if (axes == 2) {
        return KILN_TEXTURE_2D;
    }
    return axes < 2 ? KILN_TEXTURE_1D : KILN_TEXTURE_3D;
}

static uint64_t texel_count(const struct extent *extent)
{
    return shape_count(&(struct shape){3, {extent->size[0], extent->size[1], extent->size[2]}});
}

static enum status fit_size(kiln_texture_kind kind, struct extent *extent, struct error *error)
{
    if (kind == KILN_TEXTURE_CUBE && extent->axes == 2) {
        extent->size[extent->axes++] = CUBE_FACES;
    }
    if (extent->axes != kinds[kind].axes) {
        return error_set(error, STATUS_INVALID, "a %s takes a size of the form %s",
                         kinds[kind].name, kinds[kind].size);
    }
    return STATUS_OK;
}

enum status texture_create(struct invocation *call, const kiln_resource *resource,
                           const struct texture_choice *choice, kiln_buffer **texture)
{
    kiln_texture_kind kind = choose_kind(resource, choice, 0);
    struct extent extent = choice->size;
    const kiln_format *format = choice->format;
    if (!format && resource) {
        format = texture_default_format(resource);
    }
    if (!format) {
        return error_set(&call->error, STATUS_INVALID, "give it a format, such as rgba8 or r32f");
    }
    if (fit_size(kind, &extent, &call->error)) {
        return call->error.status;
    }
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .format = format->name, .texture = kind);
    if (kind) {
        memcpy(desc.extent, extent.size, sizeof desc.extent);
        desc.sampler = choice->sampler;
        desc.mips = choice->mips;
    } else {
        desc.size = texel_count(&extent) * format->components * kiln_type_size(format->type);
    }
    return command_check(call, kiln_buffer_create(call->client, &desc, texture));
}

// Reads the array's shape as `axes` sizes, and perhaps channels. Returns how many of those, or 0.
static uint32_t read_shape(const struct ndarray *array, uint32_t axes, struct extent *extent)
{
    const struct shape *shape = &array->shape;
    uint32_t given = array->kind == NDARRAY_PICTURE ? 2 : axes;
    *extent = (struct extent){{1, 1, 1}, axes};
    if (shape->axes != given && shape->axes != given + 1) {
        return 0;
    }
    for (uint32_t axis = 0; axis < given; axis++) {
        uint64_t size = shape->size[given - 1 - axis];
        if (size == 0 || size > (axis < axes ? UINT32_MAX : 1)) {
            return 0;
        }
        extent->size[axis] = (uint32_t)size;
    }
    uint64_t channels = shape->axes > given ? shape->size[given] : 1;
    return channels <= TEXELS_MOST_CHANNELS ? (uint32_t)channels : 0;
}

// Beside its own shape, a given size takes a flat list of numbers or of texels, and a picture of
// the slices one below another.
static uint32_t match_size(const struct ndarray *array, const struct extent *wanted)
{
    struct extent found;
    uint32_t channels = read_shape(array, wanted->axes, &found);
    bool is_stacked = array->kind == NDARRAY_PICTURE && found.size[0] == wanted->size[0] &&
                      texel_count(&found) == texel_count(wanted);
    if (channels && (is_stacked || memcmp(found.size, wanted->size, sizeof found.size) == 0)) {
        return channels;
    }
    const struct shape *shape = &array->shape;
    uint64_t texels = texel_count(wanted);
    uint64_t count = shape_count(shape);
    bool is_flat = shape->axes == 1 || (shape->axes == 2 && shape->size[0] == texels);
    bool fits = is_flat && texels && count % texels == 0 && count / texels <= TEXELS_MOST_CHANNELS;
    return fits ? (uint32_t)(count / texels) : 0;
}

// Settles the choice's kind and size. Returns the array's channels, or 0 with an error.
static uint32_t measure(const struct ndarray *array, const kiln_resource *resource,
                        struct texture_choice *choice, struct error *error)
{
    const struct shape *shape = &array->shape;
    if (element_is_record(&array->element)) {
        error_set(error, STATUS_INVALID, "texels are plain numbers, not records");
        return 0;
    }
    bool has_channels = shape->axes > 2 && shape->size[shape->axes - 1] <= TEXELS_MOST_CHANNELS;
    choice->kind = choose_kind(resource, choice, shape->axes - has_channels);
    bool is_sized = choice->size.axes;
    if (is_sized && fit_size(choice->kind, &choice->size, error)) {
        return 0;
    }
    uint32_t channels = is_sized ? match_size(array, &choice->size)
                                 : read_shape(array, kinds[choice->kind].axes, &choice->size);
    char text[SHAPE_TEXT_BYTES];
    const uint32_t *size = choice->size.size;
    if (!channels && is_sized) {
        error_set(error, STATUS_INVALID, "shape %s does not fit a %s of %ux%ux%u",
                  shape_text(shape, text), kinds[choice->kind].name, size[0], size[1], size[2]);
    } else if (!channels) {
        error_set(error, STATUS_INVALID, "a %s takes shape (%s) or (%s, 1 to 4), not %s",
                  kinds[choice->kind].name, kinds[choice->kind].shape, kinds[choice->kind].shape,
                  shape_text(shape, text));
    }
    return channels;
}

static enum status write_bytes(struct invocation *call, kiln_buffer *texture,
                               const struct ndarray *array)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(texture);
    if (ndarray_bytes(array) != desc->size) {
        return error_set(&call->error, STATUS_INVALID,
                         "%zu bytes do not fit that size of %s, which has %" PRIu64,
                         ndarray_bytes(array), desc->format, desc->size);
    }
    return command_check(call, kiln_buffer_write(texture, 0, desc->size, array->data));
}

static enum status generate_mips(struct invocation *call, kiln_buffer *texture)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(texture);
    if (desc->mips <= 1 || kiln_format_find(desc->format)->shader_type != KILN_FLOAT32) {
        return STATUS_OK;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_job_generate_mips(job, texture);
    command_check(call, kiln_job_run(job));
    kiln_job_destroy(job);
    return call->error.status;
}

static enum status upload_bytes(struct invocation *call, const kiln_resource *resource,
                                const struct texture_choice *choice, const struct ndarray *array,
                                kiln_buffer **texture)
{
    if (!choice->size.axes) {
        return error_set(&call->error, STATUS_INVALID,
                         "raw bytes have no shape: give their size and format");
    }
    if (texture_create(call, resource, choice, texture) || write_bytes(call, *texture, array)) {
        return call->error.status;
    }
    return generate_mips(call, *texture);
}

enum status texture_upload(struct invocation *call, const kiln_resource *resource,
                           const struct texture_choice *choice, const struct ndarray *array,
                           kiln_buffer **texture)
{
    if (array->kind == NDARRAY_RAW) {
        return upload_bytes(call, resource, choice, array, texture);
    }
    struct texture_choice settled = *choice;
    uint32_t channels = measure(array, resource, &settled, &call->error);
    if (!channels) {
        return call->error.status;
    }
    if (!settled.format && resource) {
        settled.format = kiln_format_find(resource->format);
    }
    if (!settled.format) {
        settled.format =
            texels_choose_format(array, channels, resource ? resource->fields[0] : NULL);
    }
    if (!settled.format) {
        return error_set(&call->error, STATUS_UNSUPPORTED, "no format holds the shader's element");
    }
    struct ndarray texels;
    if (texels_pack(array, channels, settled.format, &texels, &call->error) == STATUS_OK) {
        upload_bytes(call, resource, &settled, &texels, texture);
    }
    ndarray_free(&texels);
    return call->error.status;
}

enum status texture_load(struct invocation *call, const kiln_resource *resource,
                         const struct texture_choice *choice, const char *path,
                         kiln_buffer **texture)
{
    struct ndarray array;
    if (format_read_file(path, &array, &call->error) == STATUS_OK) {
        texture_upload(call, resource, choice, &array, texture);
        error_within(&call->error, "%s", path);
    }
    ndarray_free(&array);
    return call->error.status;
}

enum status texture_array(const kiln_buffer_desc *desc, const uint32_t size[3],
                          struct ndarray *array, struct error *error)
{
    const kiln_format *format = kiln_format_find(desc->format);
    if (!format) {
        *array = (struct ndarray){0};
        return error_set(error, STATUS_UNSUPPORTED, "its format needs a later release of kiln");
    }
    struct shape shape = {kinds[desc->texture].axes};
    for (uint32_t axis = 0; axis < shape.axes; axis++) {
        shape.size[shape.axes - 1 - axis] = (size ? size : desc->extent)[axis];
    }
    if (!desc->texture) {
        shape.size[0] = desc->size / (format->components * kiln_type_size(format->type));
    }
    if (format->components > 1) {
        shape.size[shape.axes++] = format->components;
    }
    ndarray_init(array, (enum scalar)format->type, shape, error);
    array->texel_format = format;
    return error->status;
}

enum status texture_mip(kiln_buffer *texture, uint32_t mip, kiln_buffer **level,
                        struct error *error)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(texture);
    if (!desc->texture) {
        return error_set(error, STATUS_INVALID,
                         "it is a buffer, and only textures have mip levels");
    }
    if (mip >= desc->mips) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "the texture has no mip level %" PRIu32 ": its last is %" PRIu64, mip,
                         desc->mips - 1);
    }
    *level = kiln_buffer_mip(texture, mip);
    return *level ? STATUS_OK : error_no_memory(error);
}

enum status texture_write(struct invocation *call, kiln_buffer *texture,
                          const struct ndarray *array)
{
    if (array->kind == NDARRAY_RAW) {
        return write_bytes(call, texture, array);
    }
    const kiln_buffer_desc *desc = kiln_buffer_describe(texture);
    struct texture_choice choice = {.kind = desc->texture, .size.axes = kinds[desc->texture].axes};
    memcpy(choice.size.size, desc->extent, sizeof choice.size.size);
    uint32_t channels = measure(array, NULL, &choice, &call->error);
    struct ndarray texels = {0};
    if (channels &&
        !texels_pack(array, channels, kiln_format_find(desc->format), &texels, &call->error)) {
        write_bytes(call, texture, &texels);
    }
    ndarray_free(&texels);
    return call->error.status;
}

bool texture_check_mips(const kiln_resource *variable, const kiln_buffer *texture,
                        const char *remedy)
{
    if (variable->loads_mips && kiln_buffer_describe(texture)->mips == 1) {
        diagnostic_print("warning: the kernel may load from mip levels of '%s', which has only "
                         "one, so those give zero; %s",
                         variable->name, remedy);
        return false;
    }
    return true;
}

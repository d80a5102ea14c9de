// The formats of textures and typed buffers, and the kinds of texture.
#include "proto/texel.h"

#include "proto/array.h"

static const struct texel_info formats[] = {[TEXEL_NONE] = {""},
#define X(name, type, components, shader_type, vulkan)                                             \
    {#name, SCALAR_##type, components, SCALAR_##shader_type},
                                            TEXEL_FORMAT_LIST(X)
#undef X
};

static const char *const kinds[] = {"", "1d", "2d", "3d", "2d_array", "cube", "cube_array"};

const struct texel_info *texel_info(enum texel_format format)
{
    return &formats[format];
}

uint32_t texel_size(enum texel_format format)
{
    return formats[format].components * (uint32_t)scalar_size(formats[format].type);
}

enum texel_format texel_format_holding(enum scalar type, uint32_t components)
{
    for (enum texel_format format = TEXEL_NONE + 1; format < TEXEL_FORMATS; format++) {
        const struct texel_info *info = &formats[format];
        if (info->type == type && info->shader_type == type && info->components == components) {
            return format;
        }
    }
    return TEXEL_NONE;
}

const char *texture_kind_name(enum texture_kind kind)
{
    return kinds[kind];
}

enum texel_format value_texel_format(struct value value, struct error *error)
{
    struct text name = value_text_or(value, "", error);
    for (enum texel_format format = TEXEL_NONE; format < TEXEL_FORMATS; format++) {
        if (text_is(name, formats[format].name)) {
            return format;
        }
    }
    error_set(error, STATUS_INVALID, "'%.*s' is not a format such as r32f, rgba8 or rgba16f",
              TEXT_ARGUMENTS(name));
    return TEXEL_NONE;
}

enum texture_kind value_texture_kind(struct value value, struct error *error)
{
    struct text name = value_text_or(value, "", error);
    for (enum texture_kind kind = TEXTURE_NONE; kind < COUNT_OF(kinds); kind++) {
        if (text_is(name, kinds[kind])) {
            return kind;
        }
    }
    error_set(error, STATUS_INVALID,
              "a texture is 1d, 2d, 3d, 2d_array, cube or cube_array, not '%.*s'",
              TEXT_ARGUMENTS(name));
    return TEXTURE_NONE;
}

enum texture_kind texture_kind_read(const msgpack_object *description, struct error *error)
{
    enum texture_kind kind = value_texture_kind(message_field(description, "texture"), error);
    bool has_cubes = value_flag(message_field(description, "cubes"), error);
    return kind == TEXTURE_2D_ARRAY && has_cubes ? TEXTURE_CUBE_ARRAY : kind;
}

void texture_kind_write(struct writer *writer, enum texture_kind kind)
{
    bool has_cubes = kind == TEXTURE_CUBE_ARRAY;
    writer_field_string(writer, "texture", kinds[has_cubes ? TEXTURE_2D_ARRAY : kind]);
    writer_field_bool(writer, "cubes", has_cubes);
}

uint32_t mip_count(enum texture_kind kind, const uint32_t extent[3])
{
    uint32_t sides = extent[0] | extent[1] | (kind == TEXTURE_3D ? extent[2] : 0) | 1;
    return 32 - (uint32_t)__builtin_clz(sides);
}

void mip_extent(enum texture_kind kind, const uint32_t extent[3], uint32_t mip, uint32_t result[3])
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t side = axis < 2 || kind == TEXTURE_3D ? extent[axis] >> mip : extent[axis];
        result[axis] = side ? side : 1;
    }
}

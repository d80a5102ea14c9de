// The formats of textures and typed buffers, and the kinds of texture.
#pragma once

#include "proto/scalar.h"
#include "proto/writer.h"

// The name, the stored scalar, how many of those, what a shader sees, and Vulkan's name.
#define TEXEL_FORMAT_LIST(X)                                                                       \
    X(r8, UINT8, 1, FLOAT32, R8_UNORM)                                                             \
    X(rg8, UINT8, 2, FLOAT32, R8G8_UNORM)                                                          \
    X(rgba8, UINT8, 4, FLOAT32, R8G8B8A8_UNORM)                                                    \
    X(r8_snorm, INT8, 1, FLOAT32, R8_SNORM)                                                        \
    X(rg8_snorm, INT8, 2, FLOAT32, R8G8_SNORM)                                                     \
    X(rgba8_snorm, INT8, 4, FLOAT32, R8G8B8A8_SNORM)                                               \
    X(r8ui, UINT8, 1, UINT32, R8_UINT)                                                             \
    X(rg8ui, UINT8, 2, UINT32, R8G8_UINT)                                                          \
    X(rgba8ui, UINT8, 4, UINT32, R8G8B8A8_UINT)                                                    \
    X(r8i, INT8, 1, INT32, R8_SINT)                                                                \
    X(rg8i, INT8, 2, INT32, R8G8_SINT)                                                             \
    X(rgba8i, INT8, 4, INT32, R8G8B8A8_SINT)                                                       \
    X(r16, UINT16, 1, FLOAT32, R16_UNORM)                                                          \
    X(rg16, UINT16, 2, FLOAT32, R16G16_UNORM)                                                      \
    X(rgba16, UINT16, 4, FLOAT32, R16G16B16A16_UNORM)                                              \
    X(r16_snorm, INT16, 1, FLOAT32, R16_SNORM)                                                     \
    X(rg16_snorm, INT16, 2, FLOAT32, R16G16_SNORM)                                                 \
    X(rgba16_snorm, INT16, 4, FLOAT32, R16G16B16A16_SNORM)                                         \
    X(r16f, FLOAT16, 1, FLOAT32, R16_SFLOAT)                                                       \
    X(rg16f, FLOAT16, 2, FLOAT32, R16G16_SFLOAT)                                                   \
    X(rgba16f, FLOAT16, 4, FLOAT32, R16G16B16A16_SFLOAT)                                           \
    X(r16ui, UINT16, 1, UINT32, R16_UINT)                                                          \
    X(rg16ui, UINT16, 2, UINT32, R16G16_UINT)                                                      \
    X(rgba16ui, UINT16, 4, UINT32, R16G16B16A16_UINT)                                              \
    X(r16i, INT16, 1, INT32, R16_SINT)                                                             \
    X(rg16i, INT16, 2, INT32, R16G16_SINT)                                                         \
    X(rgba16i, INT16, 4, INT32, R16G16B16A16_SINT)                                                 \
    X(r32f, FLOAT32, 1, FLOAT32, R32_SFLOAT)                                                       \
    X(rg32f, FLOAT32, 2, FLOAT32, R32G32_SFLOAT)                                                   \
    X(rgb32f, FLOAT32, 3, FLOAT32, R32G32B32_SFLOAT)                                               \
    X(rgba32f, FLOAT32, 4, FLOAT32, R32G32B32A32_SFLOAT)                                           \
    X(r32ui, UINT32, 1, UINT32, R32_UINT)                                                          \
    X(rg32ui, UINT32, 2, UINT32, R32G32_UINT)                                                      \
    X(rgb32ui, UINT32, 3, UINT32, R32G32B32_UINT)                                                  \
    X(rgba32ui, UINT32, 4, UINT32, R32G32B32A32_UINT)                                              \
    X(r32i, INT32, 1, INT32, R32_SINT)                                                             \
    X(rg32i, INT32, 2, INT32, R32G32_SINT)                                                         \
    X(rgb32i, INT32, 3, INT32, R32G32B32_SINT)                                                     \
    X(rgba32i, INT32, 4, INT32, R32G32B32A32_SINT)                                                 \
    X(rgba8_srgb, UINT8, 4, FLOAT32, R8G8B8A8_SRGB)                                                \
    X(rgb10a2, UINT32, 1, FLOAT32, A2B10G10R10_UNORM_PACK32)                                       \
    X(r11g11b10f, UINT32, 1, FLOAT32, B10G11R11_UFLOAT_PACK32)

enum texel_format {
    TEXEL_NONE,
#define X(name, type, components, shader_type, vulkan) TEXEL_##name,
    TEXEL_FORMAT_LIST(X)
#undef X
    TEXEL_FORMATS
};

struct texel_info {
    const char *name;
    enum scalar type;
    uint32_t components;
    enum scalar shader_type;
};

const struct texel_info *texel_info(enum texel_format format);
uint32_t texel_size(enum texel_format format);

// The 32-bit format that holds a shader's vector as it is, or TEXEL_NONE.
enum texel_format texel_format_holding(enum scalar type, uint32_t components);

// In the order of libkiln's kiln_texture_kind.
enum texture_kind {
    TEXTURE_NONE,
    TEXTURE_1D,
    TEXTURE_2D,
    TEXTURE_3D,
    TEXTURE_2D_ARRAY,
    TEXTURE_CUBE,
    TEXTURE_CUBE_ARRAY,
};

enum {
    CUBE_FACES = 6
};

const char *texture_kind_name(enum texture_kind kind);

// Each reads a name. A missing value is no error, and gives TEXEL_NONE or TEXTURE_NONE.
enum texel_format value_texel_format(struct value value, struct error *error);
enum texture_kind value_texture_kind(struct value value, struct error *error);

// A texture's description calls a cube array "2d_array" and sets `cubes`, so that a 0.1.0 client
// can still list and open it. The writer adds TEXTURE_KIND_FIELDS entries to a map.
enum {
    TEXTURE_KIND_FIELDS = 2
};
enum texture_kind texture_kind_read(const msgpack_object *description, struct error *error);
void texture_kind_write(struct writer *writer, enum texture_kind kind);

// How many mip levels a texture has when the last is a single texel.
uint32_t mip_count(enum texture_kind kind, const uint32_t extent[3]);

// The extent of one of those levels. Sides halve, rounding down, and layers stay.
void mip_extent(enum texture_kind kind, const uint32_t extent[3], uint32_t mip, uint32_t result[3]);

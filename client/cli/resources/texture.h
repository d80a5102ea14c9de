// Makes textures from arrays, and arrays from textures. Textures are the client's.
#pragma once

#include "client/cli/array/ndarray.h"
#include "client/cli/core/command.h"

// What the user asked of a texture. Zero leaves each choice to the resource and the data.
struct texture_choice {
    struct extent size;
    const kiln_format *format;
    kiln_texture_kind kind;
    const char *sampler;
    uint32_t mips; // how many levels, or KILN_ALL_MIPS
};

parse_fn texture_parse;        // struct texture_choice: WxH[xD][:FORMAT], or W[:FORMAT]
parse_fn texture_parse_format; // const kiln_format *

// Whether the resource takes a texture rather than a buffer.
bool texture_is_wanted(const kiln_resource *resource);

// The format that holds the element of a texture or a typed buffer at 32 bits.
const kiln_format *texture_default_format(const kiln_resource *resource);

// In these three, `resource` may be NULL, or a typed buffer. The first makes zeros, and needs a
// size.
enum status texture_create(struct invocation *call, const kiln_resource *resource,
                           const struct texture_choice *choice, kiln_buffer **texture);

// The array is (H, W[, C]) or (D, H, W[, C]). Raw bytes need a size. It gives the first mip level,
// and the others are generated unless the format is of integers.
enum status texture_upload(struct invocation *call, const kiln_resource *resource,
                           const struct texture_choice *choice, const struct ndarray *array,
                           kiln_buffer **texture);

// The same from a file, which errors name.
enum status texture_load(struct invocation *call, const kiln_resource *resource,
                         const struct texture_choice *choice, const char *path,
                         kiln_buffer **texture);

// Makes the array, with no data, for a box of `size` texels, or for all of them if that is NULL:
// (H, W[, C]) or (D, H, W[, C]) in the stored type. Free `array` in any case.
enum status texture_array(const kiln_buffer_desc *desc, const uint32_t size[3],
                          struct ndarray *array, struct error *error);

// Gives one mip level, or refuses one that the texture lacks.
enum status texture_mip(kiln_buffer *texture, uint32_t mip, kiln_buffer **level,
                        struct error *error);

// Replaces all the texels of a texture, or of one level, which the array must match in size.
enum status texture_write(struct invocation *call, kiln_buffer *texture,
                          const struct ndarray *array);

// Warns, and returns false, if the variable loads from levels that the texture lacks. `remedy` says
// how to make them.
bool texture_check_mips(const kiln_resource *variable, const kiln_buffer *texture,
                        const char *remedy);

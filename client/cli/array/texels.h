// Chooses the format for an array's numbers, and converts them into its texels.
#pragma once

#include <kiln/kiln.h>

#include "client/cli/array/ndarray.h"

enum {
    TEXELS_MOST_CHANNELS = 4
};

// The format that stores `components` of `type` for a shader that sees `shader_type`, or NULL.
const kiln_format *texels_find_format(kiln_type type, uint32_t components, kiln_type shader_type);

// The format that loses nothing of the array, and has room for all that the shader's `element`
// writes. `element` may be NULL.
const kiln_format *texels_choose_format(const struct ndarray *array, uint32_t channels,
                                        const kiln_field *element);

// Makes the texels, which may borrow the array's data. Free `texels` in any case.
enum status texels_pack(const struct ndarray *array, uint32_t channels, const kiln_format *format,
                        struct ndarray *texels, struct error *error);

// How many channels a shader sees in a texel, which is more than a packed format's one component.
uint32_t texels_channels(const kiln_format *format);

// Gives the floats that a shader sees in one texel of a format of floats.
void texels_unpack(const kiln_format *format, const uint8_t *texel,
                   float channels[TEXELS_MOST_CHANNELS]);

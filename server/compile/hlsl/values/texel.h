// Reads and writes the texels of textures and typed buffers.
#pragma once

#include "server/compile/hlsl/values/value.h"

// The type of the four components that an image instruction gives for this texture.
struct type texel_vector(struct type texture);

// The element that the texture was declared with, from those four components.
struct hlsl_value texel_element(struct builder *ir, struct type texture, uint32_t vector);

// The image of a binding, without its sampler.
uint32_t texel_image(struct builder *ir, struct binding *binding);

// `level` is a mip level or a sample's index, or 0 for the first.
struct hlsl_value texel_load(struct builder *ir, struct hlsl_value texture, uint32_t position,
                             uint32_t level);
void texel_store(struct builder *ir, struct hlsl_value texture, uint32_t position,
                 struct hlsl_value element);

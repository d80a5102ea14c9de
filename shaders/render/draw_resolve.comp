// Turns the rasteriser's samples into a picture.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "draw_samples.glsl"

layout(binding = 6) uniform writeonly image2D picture;

void store(uvec2 pixel, vec3 color)
{
    imageStore(picture, ivec2(pixel), vec4(color, 1));
}

#include "draw_resolve.glsl"

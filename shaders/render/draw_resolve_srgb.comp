// Turns the rasteriser's samples into sRGB texels in a buffer, since few devices let a kernel write
// a texture of that format.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "draw_samples.glsl"

layout(binding = 6) writeonly buffer Texels
{
    uint texels[];
};

void store(uvec2 pixel, vec3 color)
{
    vec3 curved = 1.055 * pow(max(color, 1e-9), vec3(1 / 2.4)) - 0.055;
    vec3 encoded = mix(12.92 * color, curved, greaterThan(color, vec3(0.0031308)));
    texels[first_sample(pixel) / SAMPLES] = packUnorm4x8(vec4(encoded, 1));
}

#include "draw_resolve.glsl"

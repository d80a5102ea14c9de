// Makes a mip level of each layer of a 2D texture, an array or a cube.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 1) uniform texture2DArray from;

vec4 fetch(ivec3 texel)
{
    return texelFetch(from, texel, 0);
}

#include "mips.glsl"

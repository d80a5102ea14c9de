// Makes a mip level of a 3D texture.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 1) uniform texture3D from;

vec4 fetch(ivec3 texel)
{
    return texelFetch(from, texel, 0);
}

#include "mips.glsl"

// A seed for the fuzzer: images, samplers and typed buffers, one of them unused.
#version 450

layout(local_size_x = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) uniform writeonly image3D volume;
layout(binding = 2, r32ui) uniform uimageBuffer counts;
layout(binding = 3) uniform textureCube sky;
layout(binding = 4) uniform sampler point_clamp;
layout(binding = 5, rgba8) uniform image2DArray unused;

vec4 fetch(sampler2D from, vec2 place)
{
    return textureLod(from, place, 0.0);
}

void main()
{
    ivec3 id = ivec3(gl_GlobalInvocationID);
    vec4 colour = fetch(source, id.xy) + textureLod(samplerCube(sky, point_clamp), id, 0.0);
    imageStore(volume, id, colour * imageAtomicAdd(counts, id.x, 1u));
}

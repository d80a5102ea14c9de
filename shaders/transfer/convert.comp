// Redraws a box of one texture over the whole of another, as the mean of what each texel covers.
//
// Lengths are in units of 1 / to_size of an old texel, so that every edge is a whole number: an old
// texel is to_size long, and a new one from_size.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform writeonly image2D to;
layout(binding = 1) uniform texture2D from;

layout(push_constant) uniform Push
{
    uvec2 origin;
    uvec2 from_size;
    uvec2 to_size;
};

// The share of a new texel that an old one covers, along one axis.
float share(uint old, uint start, uint axis)
{
    uint overlap =
        min((old + 1) * to_size[axis], start + from_size[axis]) - max(old * to_size[axis], start);
    return overlap == from_size[axis] ? 1 : float(overlap) / float(from_size[axis]);
}

void main()
{
    uvec2 texel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(texel, to_size))) {
        return;
    }
    uvec2 start = texel * from_size;
    uvec2 first = start / to_size;
    uvec2 last = (start + from_size - 1) / to_size;
    vec4 mean = vec4(0);
    for (uint y = first.y; y <= last.y; y++) {
        vec4 row = vec4(0);
        for (uint x = first.x; x <= last.x; x++) {
            row += share(x, start.x, 0) * texelFetch(from, ivec2(origin + uvec2(x, y)), 0);
        }
        mean += share(y, start.y, 1) * row;
    }
    imageStore(to, ivec2(texel), mean);
}

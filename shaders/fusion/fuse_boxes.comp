// Finds, for each pixel of a frame, the blocks that lie within the truncation distance of its
// point. Most pixels want the same blocks as the one before or above, and those get an empty box.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "../depth/lens.glsl"
#include "sparse.glsl"
#include "volume.glsl"

const uint TILE_SIDE = 16;

layout(local_size_x = TILE_SIDE, local_size_y = TILE_SIDE) in;

layout(binding = 1) buffer StepState
{
    State state;
};
layout(binding = 2) writeonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) readonly buffer Depths
{
    float depths[];
};
layout(binding = 4) readonly buffer Rays
{
    vec2 rays[]; // only if the lens distorts
};

layout(push_constant) uniform Push
{
    vec4 to_world[3];
    Lens lens;
    float voxel_size;
    float truncation;
    uint most_blocks; // along one axis of a box
};

shared Box tile[TILE_SIDE * TILE_SIDE];

Box box_of(uint pixel, float depth)
{
    vec2 ray = lens.distorts != 0 ? rays[pixel] : pinhole_ray(lens, pixel);
    vec3 voxel = transformed(to_world, vec4(ray * depth, depth, 1)) / voxel_size;
    if (!is_finite(voxel) || any(greaterThan(abs(voxel), vec3(MAX_CELL)))) {
        atomicMax(state.refused, TOO_FAR);
        return Box(ivec3(0), 0);
    }
    ivec3 low = ivec3(floor((voxel - truncation / voxel_size) / BLOCK_SIDE));
    ivec3 high = ivec3(floor((voxel + truncation / voxel_size) / BLOCK_SIDE));
    return box_between(low, min(high, low + int(most_blocks) - 1));
}

bool contains(Box outer, Box inner)
{
    return all(lessThanEqual(outer.low, inner.low)) &&
           all(lessThanEqual(inner.low + ivec3(extent_of(inner)),
                             outer.low + ivec3(extent_of(outer))));
}

void main()
{
    uint pixel = gl_GlobalInvocationID.y * lens.size.x + gl_GlobalInvocationID.x;
    bool exists = all(lessThan(gl_GlobalInvocationID.xy, lens.size));
    float depth = exists ? depths[pixel] : 0;
    Box box = depth != 0 ? box_of(pixel, depth) : Box(ivec3(0), 0);
    uint thread = gl_LocalInvocationIndex;
    tile[thread] = box;
    barrier();

    if ((gl_LocalInvocationID.x > 0 && contains(tile[thread - 1], box)) ||
        (gl_LocalInvocationID.y > 0 && contains(tile[thread - TILE_SIDE], box))) {
        box.extent = 0;
    }
    if (exists) {
        boxes[pixel] = box;
    }
}

// Adds a frame to the listed blocks, as Curless and Levoy describe. Each voxel is projected into
// the frame, and takes its distance to the surface along that ray, unless it lies far behind it.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "../depth/lens.glsl"
#include "sparse.glsl"
#include "volume.glsl"

layout(local_size_x = THREADS) in;

layout(binding = 1) readonly buffer StepState
{
    State state;
};
layout(binding = 2) readonly buffer List
{
    uint list[];
};
layout(binding = 3) readonly buffer Depths
{
    float depths[];
};
layout(binding = 4) readonly buffer Colors
{
    uint colors[];
};
layout(binding = 5) buffer Voxels
{
    Voxel voxels[];
};
layout(binding = 6) buffer ColorSums
{
    uvec2 color_sums[];
};

layout(push_constant) uniform Push
{
    vec4 to_camera[3];
    Lens lens;
    float voxel_size;
    float truncation;
    uint has_colors;
};

// Returns the new weight.
uint add_color(uint at, uint weight, uint color)
{
    uvec3 sums = unpack_color_sums(color_sums[at]);
    if (weight >= MAX_WEIGHT) {
        sums -= sums / weight--;
    }
    color_sums[at] = pack_color_sums(sums + (uvec3(color) >> uvec3(0, 8, 16) & 0xff));
    return weight + 1;
}

void observe(uint at, vec3 point)
{
    vec2 place;
    if (!project(lens, point, place) || !is_in_image(lens, place)) {
        return;
    }
    uint pixel = pixel_at(lens, place);
    float depth = depths[pixel];
    float in_front = (depth - point.z) * length(point) / (point.z * truncation);
    if (depth == 0 || in_front <= -1) {
        return;
    }
    Voxel voxel = voxels[at];
    uint weight = voxel.weights & 0xffff;
    uint color_weight = voxel.weights >> 16;
    if (weight >= MAX_WEIGHT) {
        voxel.distance_sum -= voxel.distance_sum / int(weight--);
    }
    // A voxel in free space would take the colour of whatever lies far behind it.
    if (has_colors != 0 && in_front < 1) {
        color_weight = add_color(at, color_weight, colors[pixel]);
    }
    voxels[at] = Voxel(voxel.distance_sum + int(roundEven(min(in_front, 1) * DISTANCE_UNIT)),
                       weight + 1 | color_weight << 16);
}

void main()
{
    for_each_group_item (i, state.listed) {
        uint block = list[i];
        ivec3 corner = cell_at(block) * BLOCK_SIDE;
        for (uint number = gl_LocalInvocationID.x; number < BLOCK_VOXELS; number += THREADS) {
            vec3 centre = (vec3(corner + voxel_in_block(number)) + 0.5) * voxel_size;
            observe(block * BLOCK_VOXELS + number, transformed(to_camera, vec4(centre, 1)));
        }
    }
}

// Turns a run of a depth map's pixels into positions (x, y, depth * offset).
//
// Each thread works out one position. The group then stores them through shared memory, so that
// neighbouring threads write neighbouring floats: over the bus, scattered stores are far slower.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "depth_sample.glsl"

const uint GROUP_PIXELS = 256;

layout(local_size_x = GROUP_PIXELS) in;
layout(constant_id = 1) const bool FLIP = false;

layout(binding = 1) writeonly buffer Positions
{
    float positions[];
};

layout(push_constant) uniform Push
{
    uint first_pixel;
    uint pixel_count;
    uint first_sample; // where the row of first_pixel starts in the map's binding
    uint width;
    float scale;
    float offset;
    uint hardware_depth;
    float far_over_near;
};

shared float tile[3 * GROUP_PIXELS];

void main()
{
    uint thread = gl_LocalInvocationID.x;
    if (gl_GlobalInvocationID.x < pixel_count) {
        uint pixel = first_pixel + gl_GlobalInvocationID.x;
        uint x = pixel % width;
        uint y = pixel / width;
        uint rows_on = (y - first_pixel / width) * width;
        precise float depth = stored_value(first_sample + (FLIP ? -rows_on : rows_on) + x) / scale;
        tile[3 * thread] = float(x);
        tile[3 * thread + 1] = float(y);
        tile[3 * thread + 2] = linearize(depth, hardware_depth, far_over_near) * offset;
    }
    barrier();

    for (uint i = thread; i < 3 * GROUP_PIXELS; i += GROUP_PIXELS) {
        uint index = 3 * GROUP_PIXELS * gl_WorkGroupID.x + i;
        if (index < 3 * pixel_count) {
            positions[index] = tile[i];
        }
    }
}

// Turns a run of a depth map's pixels into positions (x, y, depth * offset).
//
// Each thread works out one position. The group then stores them through shared memory, so that
// neighbouring threads write neighbouring floats: over the bus, scattered stores are far slower.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "depth_sample.glsl"

const uint GROUP_PIXELS = 256;

layout(local_size_x = GROUP_PIXELS) in;

layout(binding = 1) writeonly buffer Positions
{
    float positions[];
};

layout(push_constant) uniform Push
{
    Run run;
    float offset;
};

shared float tile[3 * GROUP_PIXELS];

void main()
{
    uint thread = gl_LocalInvocationID.x;
    if (gl_GlobalInvocationID.x < run.pixel_count) {
        uint pixel = run.first_pixel + gl_GlobalInvocationID.x;
        tile[3 * thread] = float(pixel % run.width);
        tile[3 * thread + 1] = float(pixel / run.width);
        precise float z = depth_of(run, stored_value(run, pixel)) * offset;
        tile[3 * thread + 2] = z;
    }
    barrier();

    for (uint i = thread; i < 3 * GROUP_PIXELS; i += GROUP_PIXELS) {
        uint index = 3 * GROUP_PIXELS * gl_WorkGroupID.x + i;
        if (index < 3 * run.pixel_count) {
            positions[index] = tile[i];
        }
    }
}

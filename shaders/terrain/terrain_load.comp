// Turns a map's stored values into float heights.
#version 450
#include "../depth/depth_sample.glsl"

layout(local_size_x = 256) in;

layout(binding = 1) writeonly buffer Heights
{
    float heights[];
};

layout(push_constant) uniform Push
{
    Run run;
};

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index < run.pixel_count) {
        heights[index] = depth_of(run, stored_value(run, run.first_pixel + index));
    }
}

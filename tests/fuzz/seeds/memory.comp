// A seed for the fuzzer: nested layouts, specialisation constants and indices to clamp.
#version 450

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int COUNT = 3;
layout(constant_id = 2) const bool TWICE = true;
const uint LENGTH = TWICE ? uint(COUNT * 2 - 1) / 2u : 1u << COUNT;

struct Light {
    vec3 colour;
    mat2x3 turns[2];
};

layout(binding = 0) buffer Lights
{
    uint count;
    Light lights[];
};
layout(binding = 1, row_major) uniform Settings
{
    Light first[2];
};
layout(push_constant) uniform Push
{
    int index;
};

shared float tile[LENGTH];

void main()
{
    Light light = first[index];
    for (int i = 0; i < index; i++) {
        tile[i] += light.turns[i][i][i];
    }
    lights[atomicAdd(count, gl_WorkGroupSize.x)] = light;
}

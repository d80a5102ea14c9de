// Gives a run of a grid's cubes their matrices or their colours, as an engine's instancing takes
// them.
#version 450

layout(local_size_x = 256) in;
layout(constant_id = 0) const bool COLORS = false;

layout(binding = 0) readonly buffer Positions
{
    float positions[];
};

layout(binding = 1) writeonly buffer Rows
{
    vec4 rows[];
};

layout(push_constant) uniform Push
{
    uvec2 grid;
    uint first_cube;
    uint cube_count;
    float size;
};

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= cube_count) {
        return;
    }
    if (COLORS) {
        uint cube = first_cube + index;
        rows[index] = vec4(1 - vec2(cube % grid.x, cube / grid.x) / vec2(grid), 1, 1);
        return;
    }
    rows[4 * index] = vec4(size, 0, 0, positions[3 * index]);
    rows[4 * index + 1] = vec4(0, size, 0, positions[3 * index + 1]);
    rows[4 * index + 2] = vec4(0, 0, size, positions[3 * index + 2]);
    rows[4 * index + 3] = vec4(0, 0, 0, 1);
}

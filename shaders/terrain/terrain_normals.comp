// A height map's unit normals, by central differences, or one-sided ones at its edges. Columns run
// along x and rows along z, with y up.
#version 450
#include "../unrolled.glsl"

layout(local_size_x = 256) in;

layout(constant_id = 0) const bool WITH_POSITIONS = false;

layout(binding = 0) readonly buffer Heights
{
    float heights[];
};

layout(binding = 1) writeonly buffer Normals
{
    float normals[];
};

layout(binding = 2) writeonly buffer Positions
{
    float positions[];
};

layout(push_constant) uniform Push
{
    uvec2 size;
    uint first;
    uint count;
    uint first_height; // where the binding starts in the map
    float spacing;
    float amplitude;
};

float height_at(uint column, uint row)
{
    return heights[row * size.x + column - first_height];
}

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) {
        return;
    }
    uvec2 here = uvec2((first + index) % size.x, (first + index) / size.x);
    uvec2 before = max(here, 1) - 1;
    uvec2 after = min(here + 1, size - 1);
    vec2 rise = vec2(height_at(after.x, here.y) - height_at(before.x, here.y),
                     height_at(here.x, after.y) - height_at(here.x, before.y));
    vec2 slope = rise * (amplitude / spacing) / vec2(after - before);
    // Scaled down first, so that a cliff's squares do not overflow.
    vec3 normal = normalize(vec3(-slope.x, 1, -slope.y) / max(1, abs(slope.x) + abs(slope.y)));
    vec3 position = vec3(here.x * spacing, height_at(here.x, here.y) * amplitude, here.y * spacing);
    unrolled_for (uint i = 0; i < 3; i++) {
        normals[3 * index + i] = normal[i];
        if (WITH_POSITIONS) {
            positions[3 * index + i] = position[i];
        }
    }
}

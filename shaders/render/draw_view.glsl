// The camera and the positions, for all of the draw step's shaders. Whoever includes this defines
// VIEW_ACCESS, and SETTINGS as the place where it reads them.

// Only the three faces towards the eye are drawn.
const uint CUBE_VERTICES = 18;

// draw_fit.comp writes this, and the others read it.
layout(binding = 0) VIEW_ACCESS buffer View
{
    uvec4 draw; // vertices, instances, and the first of each
    vec3 eye;
    float near;
    vec3 low;   // the content's bounds
    uint count; // of positions
    vec3 high;
    uint triangle_count;
    vec3 stretch; // what a position is multiplied by
    float size;
    Settings settings;
}
view;

layout(binding = 1) readonly buffer Positions
{
    float positions[];
};

bool has(uint flag)
{
    return (SETTINGS.flags & flag) != 0;
}

vec3 position_of(uint point)
{
    uint first = point * SETTINGS.stride;
    return vec3(positions[first], positions[first + 1], positions[first + 2]);
}

// This goes by the bits, as a compiler may assume that no float is infinite or NaN.
bool is_finite(vec3 vector)
{
    return all(lessThan(floatBitsToUint(vector) & 0x7fffffff, uvec3(0x7f800000)));
}

bool is_drawn(vec3 position)
{
    return is_finite(position) && (!has(HAS_HOLES) || position.z != 0);
}

// What the kernel that fits the camera and the shader that draws the cubes share. Whoever includes
// this defines VIEW_ACCESS.

const uint BY_POSITION = 0, BY_GRID = 1, BY_BUFFER = 2;
const uint HAS_COUNT = 1, HAS_EYE = 2, HAS_HOLES = 4, IS_SURFACE = 8;

// Only the three faces towards the eye are drawn.
const uint CUBE_VERTICES = 18;

layout(binding = 0) VIEW_ACCESS buffer View
{
    uvec4 draw; // vertices, instances, and the first of each
    vec3 eye;
    float near;
    vec3 low; // the content's bounds
    vec3 high;
    vec3 stretch; // what a position is multiplied by
}
view;

layout(binding = 1) readonly buffer Positions
{
    float positions[];
};

layout(push_constant) uniform Push
{
    vec4 background;
    vec3 right;
    float lens_x;
    vec3 up;
    float lens_y;
    vec3 forward;
    float size;
    vec3 depth_axis;
    float zoom;
    vec3 given_eye;
    uint flags;
    uint capacity;
    uint stride;
    uint coloring;
    uint width;
    float relief;
};

vec3 position_of(uint cube)
{
    return vec3(positions[cube * stride], positions[cube * stride + 1],
                positions[cube * stride + 2]);
}

// Finiteness goes by the bits, as a compiler may assume that no float is infinite or NaN.
bool is_drawn(vec3 position)
{
    return all(lessThan(floatBitsToUint(position) & 0x7fffffff, uvec3(0x7f800000))) &&
           ((flags & HAS_HOLES) == 0 || position.z != 0);
}

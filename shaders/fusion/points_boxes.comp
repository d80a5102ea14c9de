// Finds the cell floor(p / size) of each point. One that is not finite has none.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"

layout(local_size_x = THREADS) in;

layout(binding = 1) buffer StepState
{
    State state;
};
layout(binding = 2) writeonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) readonly buffer Points
{
    float points[];
};
layout(binding = 4) readonly buffer Count
{
    uint count;
};

layout(push_constant) uniform Push
{
    uint item_count;
    float cell_size;
};

// Vulkan's division may be a little off, but its multiplication is exact to the last bit. So the
// quotient is corrected, and a point on a cell's face has the same cell on every device.
vec3 cell_of(vec3 point)
{
    vec3 cell = floor(point / cell_size);
    precise vec3 low = cell * cell_size;
    precise vec3 high = (cell + 1) * cell_size;
    return cell - vec3(lessThan(point, low)) + vec3(greaterThanEqual(point, high));
}

void main()
{
    for_each_item (item, item_count) {
        vec3 point = vec3(points[3 * item], points[3 * item + 1], points[3 * item + 2]);
        Box box = Box(ivec3(0), 0);
        if (item < count && is_finite(point)) {
            if (any(greaterThan(abs(point), vec3(MAX_CELL * cell_size)))) {
                atomicMax(state.refused, TOO_FAR);
            } else {
                ivec3 cell = ivec3(cell_of(point));
                box = box_between(cell, cell);
            }
        }
        boxes[item] = box;
    }
}

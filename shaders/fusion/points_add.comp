// Adds one attribute of each point to its cell's sums.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"
#include "sums.glsl"

layout(binding = 1) readonly buffer StepState
{
    State state;
};
layout(binding = 2) readonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) readonly buffer Values
{
    uint values[];
};
layout(binding = 4) buffer CellSums
{
    Sums sums[];
};

layout(push_constant) uniform Push
{
    uint item_count;
};

// Returns all zeros for a normal that is not finite.
uvec4 terms_of(uint item, ivec3 cell)
{
    if (ATTRIBUTE == COLORS) {
        return uvec4(uvec3(values[item]) >> uvec3(0, 8, 16) & 0xff, 1);
    }
    vec3 value =
        uintBitsToFloat(uvec3(values[3 * item], values[3 * item + 1], values[3 * item + 2]));
    precise vec3 within = value - vec3(cell) * header.cell_size;
    vec3 term =
        ATTRIBUTE == NORMALS ? clamp(value, -1, 1) + 1 : clamp(within / header.cell_size, 0, 1);
    return is_finite(value) ? uvec4(roundEven(term * SUM_UNIT), 1) : uvec4(0);
}

void main()
{
    for_each_item (item, state.accepted != 0 ? item_count : 0) {
        Box box = boxes[item];
        uint index = box.extent != 0 ? find_cell(box.low) : NO_CELL;
        if (index == NO_CELL) {
            continue;
        }
        uvec4 terms = terms_of(item, box.low);
        for (uint i = 0; i < 4; i++) {
            // The one addition that wraps the low word carries into the high one.
            if (atomicAdd(sums[index].low[i], terms[i]) + terms[i] < terms[i]) {
                atomicAdd(sums[index].high[i], 1);
            }
        }
    }
}

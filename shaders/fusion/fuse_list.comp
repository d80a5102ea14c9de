// Lists the blocks in a frame's boxes, each once. Their order varies, and does not matter.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"

layout(local_size_x = THREADS) in;

layout(binding = 1) buffer StepState
{
    State state;
};
layout(binding = 2) readonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) buffer Marks
{
    uint marks[]; // a bit for each block
};
layout(binding = 4) writeonly buffer List
{
    uint list[];
};

layout(push_constant) uniform Push
{
    uint pixel_count;
};

void main()
{
    for_each_item (pixel, state.accepted != 0 ? pixel_count : 0) {
        Box box = boxes[pixel];
        for (uint i = 0; i < cell_count(box); i++) {
            uint block = find_cell(cell_in(box, i));
            uint bit = 1u << block % 32;
            if (block != NO_CELL && (atomicOr(marks[block / 32], bit) & bit) == 0) {
                list[atomicAdd(state.listed, 1)] = block;
            }
        }
    }
}

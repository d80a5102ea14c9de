// Fills the index of a new sparse grid from that of a smaller one. Each cell keeps its number.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS
#include "sparse.glsl"
#include "sparse_claim.glsl"

layout(local_size_x = THREADS) in;

layout(binding = 2) readonly buffer OldIndex
{
    Header old_header;
    layout(offset = 256) uvec4 old_keys[];
};

layout(push_constant) uniform Push
{
    uint kind;
    uint old_capacity;
    uint capacity;
};

void main()
{
    if (!is_grid(old_header, kind, old_capacity)) {
        atomicOr(state.faults[OTHER_CONTENTS], 1);
        return;
    }
    if (gl_GlobalInvocationID.x == 0 && old_header.kind != 0) {
        Header grown = old_header;
        grown.capacity = capacity;
        header = grown;
    }
    for_each_item (index, old_header.count) {
        ivec3 cell = ivec3(old_keys[index].xyz ^ 0x80000000u);
        set_cell(index, cell);
        uint entry = claim_entry(cell, capacity);
        if (entry == NO_CELL) {
            atomicOr(state.faults[OTHER_CONTENTS], 1);
        } else {
            atomicMax(entries[entry].value, FINAL | index);
        }
    }
}

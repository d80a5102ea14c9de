// Moves the elements whose flags are set to the front of the output, in order. An element's place
// is the exclusive scan of the flags.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "scan_tile.glsl"

layout(binding = 1) writeonly buffer Window
{
    uint window[]; // the part of the output that one binding holds
};
layout(binding = 2) readonly buffer Ends
{
    uint tile_ends[]; // how many elements are kept, up to the end of each tile
};
layout(binding = 3) readonly buffer Elements
{
    uint elements[];
};

layout(push_constant) uniform Push
{
    uint count;
    uint first_tile;
    uint window_first;
    uint window_count;
    uint width; // of an element, in words
};

void main()
{
    load_tile(count);
    uvec4 kept[VECTORS];
    unrolled_for (uint i = 0; i < VECTORS; i++) {
        kept[i] = vectors[i] = min(vectors[i], 1);
    }
    uint tile = first_tile + gl_WorkGroupID.x;
    uint tile_total;
    uint start = scan_tile(tile_total) + (tile > 0 ? tile_ends[tile - 1] : 0) - window_first;

    for (uint word = 0; word < width; word++) {
        unrolled_for (uint i = 0; i < 4 * VECTORS; i++) {
            uint place = start + vectors[i / 4][i % 4];
            if (kept[i / 4][i % 4] != 0 && place < window_count) {
                window[place * width + word] =
                    elements[(4 * input_index(i / 4) + i % 4) * width + word];
            }
        }
    }
}

// The last pass of reduce-then-scan: each tile is scanned on from the sum of those before it.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "scan_tile.glsl"

#include "scan_store.glsl"

layout(binding = 2) readonly buffer Ends
{
    uint tile_ends[]; // the inclusive scan of the tiles' sums
};

layout(push_constant) uniform Push
{
    uint word_count;
    uint first_tile;
};

void main()
{
    uint tile = first_tile + gl_WorkGroupID.x;
    load_tile(word_count);
    uint tile_total;
    uint earlier_runs = scan_tile(tile_total);
    store_tile(word_count, add(tile > 0 ? tile_ends[tile - 1] : 0, earlier_runs));
}

// Counts each digit in each tile. The exclusive scan of that table says where a tile's keys go.
//
// A group counts several tiles, so that it writes runs of a row and not single words.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "sort_digit.glsl"

const uint THREADS = 256;

layout(local_size_x = THREADS) in;
layout(constant_id = 2) const uint TILE_VECTORS = 2048;
layout(constant_id = 3) const uint GROUP_TILES = 4;

layout(binding = 1) writeonly buffer Table
{
    uint table[];
};

shared uint counts[GROUP_TILES][DIGITS + 1];

void count(uint tile, uvec4 keys)
{
    unrolled_for (uint i = 0; i < 4; i++) {
        atomicAdd(counts[tile][digit_of(keys[i])], 1);
    }
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    for (uint tile = 0; tile < GROUP_TILES; tile++) {
        counts[tile][thread] = 0;
    }
    barrier();

    for (uint tile = 0; tile < GROUP_TILES; tile++) {
        uint first = (gl_WorkGroupID.x * GROUP_TILES + tile) * TILE_VECTORS;
        if (first + TILE_VECTORS <= key_count / 4) {
            uvec4 keys[TILE_VECTORS / THREADS];
            unrolled_for (uint i = 0; i < keys.length(); i++) {
                keys[i] = input_vectors[first + i * THREADS + thread];
            }
            unrolled_for (uint i = 0; i < keys.length(); i++) {
                count(tile, keys[i]);
            }
        } else {
            for (uint i = first + thread; 4 * i < key_count; i += THREADS) {
                count(tile, load_padded(i, key_count, padding()));
            }
        }
    }
    barrier();

    for (uint i = thread; i < GROUP_TILES * DIGITS; i += THREADS) {
        uint tile = i % GROUP_TILES;
        uint digit = i / GROUP_TILES;
        table[digit * table_width + first_tile + gl_WorkGroupID.x * GROUP_TILES + tile] =
            counts[tile][digit];
    }
}

// What the kernels of a matrix product share: the tiling, and loads that give zero past an edge.

#include "../unrolled.glsl"

// How much care the edges need: every tile is whole, or every 16-byte vector is, or neither.
const uint WHOLE_TILES = 0, WHOLE_VECTORS = 1, RAGGED = 2;

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint TILE_M = 128;
layout(constant_id = 2) const uint TILE_N = 128;
layout(constant_id = 3) const uint TILE_K = 16;
layout(constant_id = 4) const uint PART_M = 16; // the share of one thread, or of one subgroup
layout(constant_id = 5) const uint PART_N = 16;
layout(constant_id = 6) const uint EDGES = RAGGED;
layout(constant_id = 7) const bool HALVES = false;

const uint THREADS = gl_WorkGroupSize.x;

layout(binding = 0) readonly buffer AWords
{
    uint a_words[];
};
layout(binding = 0) readonly buffer AVectors
{
    uvec4 a_vectors[];
};
layout(binding = 1) readonly buffer BWords
{
    uint b_words[];
};
layout(binding = 1) readonly buffer BVectors
{
    uvec4 b_vectors[];
};
layout(binding = 2) buffer CFloats
{
    float c_floats[];
};
layout(binding = 2) buffer CVectors
{
    vec4 c_vectors[];
};

// A block of a row-major matrix, in elements.
struct Block {
    uint first;
    uint stride;
    uint rows;
    uint columns;
};

layout(push_constant) uniform Push
{
    Block a;
    Block b;
    Block c;
    bool accumulate;
};

Block operand(bool is_a)
{
    if (is_a) {
        return a;
    }
    return b;
}

bool in_bounds(Block block, uint row, uint column)
{
    return EDGES == WHOLE_TILES || (row < block.rows && column < block.columns);
}

uint index_of(Block block, uint row, uint column)
{
    return block.first + row * block.stride + column;
}

uint load_bits(bool from_a, uint row, uint column)
{
    Block block = operand(from_a);
    if (!in_bounds(block, row, column)) {
        return 0;
    }
    uint index = index_of(block, row, column);
    uint word = HALVES ? index / 2 : index;
    uint bits = from_a ? a_words[word] : b_words[word];
    return HALVES ? bits >> index % 2 * 16 & 0xffff : bits;
}

// Sixteen bytes of a row.
uvec4 load_vector(bool from_a, uint row, uint column)
{
    Block block = operand(from_a);
    uvec4 words = uvec4(0);
    if (EDGES == RAGGED) {
        unrolled_for (uint i = 0; i < 4; i++) {
            words[i] = HALVES ? load_bits(from_a, row, column + 2 * i) |
                                    load_bits(from_a, row, column + 2 * i + 1) << 16
                              : load_bits(from_a, row, column + i);
        }
    } else if (in_bounds(block, row, column)) {
        const uint EACH = HALVES ? 8 : 4;
        uint vector = block.first / EACH + row * (block.stride / EACH) + column / EACH;
        words = from_a ? a_vectors[vector] : b_vectors[vector];
    }
    return words;
}

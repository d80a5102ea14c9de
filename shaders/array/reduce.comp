// Reduces each tile of the input to one value.
//
// A thread combines its share of the tile, and the workgroup then combines the threads' values as a
// tree. The order never varies, so neither does a float sum.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "words.glsl"

const uint ADD = 0, ADD_WIDE = 1, MIN = 2, MAX = 3, COUNT = 4;
const uint THREADS = 256;

layout(local_size_x = THREADS) in;
layout(constant_id = 0) const uint OPERATION = ADD;
layout(constant_id = 1) const uint TYPE = FLOAT32;
layout(constant_id = 2) const uint TILE_VECTORS = 4096;

layout(binding = 1) writeonly buffer Results
{
    uint results[];
};

layout(push_constant) uniform Push
{
    uint word_count;
    uint first_tile;
};

shared uvec2 partials[THREADS];

// An accumulator is a pair of words, to hold 64-bit sums. For MIN and MAX it is an ordered key, and
// NaN gets the key that wins, so that NaN is the result.
uvec2 to_accumulator(uint word)
{
    switch (OPERATION) {
    case ADD_WIDE:
        return uvec2(word, TYPE == INT32 ? int(word) >> 31 : 0);
    case MIN:
    case MAX:
        return uvec2(TYPE == FLOAT32 && is_nan(word) ? (OPERATION == MIN ? 0 : ~0u)
                                                     : to_ordered(word, TYPE),
                     0);
    case COUNT:
        return uvec2(word != 0, 0);
    default:
        return uvec2(word, 0);
    }
}

uvec2 combine(uvec2 a, uvec2 b)
{
    if (OPERATION == ADD && TYPE == FLOAT32) {
        precise float sum = uintBitsToFloat(a.x) + uintBitsToFloat(b.x);
        return uvec2(floatBitsToUint(sum), 0);
    }
    if (OPERATION == MIN || OPERATION == MAX) {
        return uvec2(OPERATION == MIN ? min(a.x, b.x) : max(a.x, b.x), 0);
    }
    uint carry;
    uint low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, OPERATION == ADD_WIDE ? a.y + b.y + carry : 0);
}

uvec2 combine_vector(uvec4 words)
{
    if (TYPE == UINT64) {
        return combine(words.xy, words.zw);
    }
    return combine(combine(to_accumulator(words.x), to_accumulator(words.y)),
                   combine(to_accumulator(words.z), to_accumulator(words.w)));
}

// The word that changes no result.
uint identity()
{
    if (OPERATION != MIN && OPERATION != MAX) {
        return 0;
    }
    if (TYPE == FLOAT32) {
        return OPERATION == MIN ? INFINITY_BITS : INFINITY_BITS | SIGN_BIT;
    }
    return from_ordered(OPERATION == MIN ? ~0u : 0, TYPE);
}

void main()
{
    uint thread = gl_LocalInvocationID.x;
    uint first = gl_WorkGroupID.x * TILE_VECTORS;
    uvec2 value = to_accumulator(identity());
    if (first + TILE_VECTORS <= word_count / 4) {
        unrolled_for (uint i = 0; i < TILE_VECTORS / THREADS; i++) {
            value = combine(value, combine_vector(input_vectors[first + i * THREADS + thread]));
        }
    } else {
        for (uint i = first + thread; 4 * i < word_count; i += THREADS) {
            value = combine(value, combine_vector(load_padded(i, word_count, identity())));
        }
    }

    partials[thread] = value;
    unrolled_for (uint width = THREADS / 4; width > 0; width /= 4) {
        barrier();
        if (thread < width) {
            value = combine(combine(value, partials[thread + width]),
                            combine(partials[thread + 2 * width], partials[thread + 3 * width]));
            partials[thread] = value;
        }
    }

    uint tile = first_tile + gl_WorkGroupID.x;
    if (thread == 0 && OPERATION == ADD_WIDE) {
        results[2 * tile] = value.x;
        results[2 * tile + 1] = value.y;
    } else if (thread == 0) {
        results[tile] =
            OPERATION == MIN || OPERATION == MAX ? from_ordered(value.x, TYPE) : value.x;
    }
}

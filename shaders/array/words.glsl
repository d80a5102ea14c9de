// Reads binding 0 as 32-bit words, four at a time. Floats travel as their bits.

#include "../unrolled.glsl"

const uint FLOAT32 = 0, INT32 = 1, UINT32 = 2, UINT64 = 3;

layout(binding = 0) readonly buffer InputWords
{
    uint input_words[];
};
layout(binding = 0) readonly buffer InputVectors
{
    uvec4 input_vectors[];
};

// Loads a vector that may reach past the input's end. Whole tiles read input_vectors directly.
uvec4 load_padded(uint vector, uint word_count, uint padding)
{
    uvec4 words = uvec4(padding);
    unrolled_for (uint i = 0; i < 4; i++) {
        if (4 * vector + i < word_count) {
            words[i] = input_words[4 * vector + i];
        }
    }
    return words;
}

const uint SIGN_BIT = 0x80000000u, INFINITY_BITS = 0x7f800000u;

bool is_nan(uint bits)
{
    return (bits & ~SIGN_BIT) > INFINITY_BITS;
}

// Maps a number to an unsigned one that compares the same way.
uint to_ordered(uint bits, uint type)
{
    return type == FLOAT32 ? bits ^ (uint(int(bits) >> 31) | SIGN_BIT)
           : type == INT32 ? bits ^ SIGN_BIT
                           : bits;
}

uint from_ordered(uint key, uint type)
{
    return type == FLOAT32 ? key ^ (uint(int(~key) >> 31) | SIGN_BIT)
           : type == INT32 ? key ^ SIGN_BIT
                           : key;
}

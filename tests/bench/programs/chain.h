// The work of the resident suite, for Kiln and for CUDA.
//
// A frame is one or more kernels, each of which takes every word of a 32x32 state through a step of
// a linear congruential generator with a term of its own. The last state is right only if every
// kernel of every frame ran once, and in order.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CHAIN_WORDS = 32 * 32,
    CHAIN_MOST_KERNELS = 10,
    CHAIN_MULTIPLIER = 1664525,
};

static inline uint32_t chain_term(uint32_t kernel)
{
    return 2 * kernel * kernel + (kernel ? 2 : 1);
}

static inline size_t chain_count_wrong(const uint32_t *start, const uint32_t *end, uint32_t kernels,
                                       uint64_t frames)
{
    uint32_t factor = 1;
    uint32_t term = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        for (uint32_t kernel = 0; kernel < kernels; kernel++) {
            factor *= CHAIN_MULTIPLIER;
            term = term * CHAIN_MULTIPLIER + chain_term(kernel);
        }
    }
    size_t wrong = 0;
    for (size_t i = 0; i < CHAIN_WORDS; i++) {
        wrong += end[i] != start[i] * factor + term;
    }
    return wrong;
}

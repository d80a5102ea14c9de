// How a step's comparison samplers reach a kernel whose comparisons the compiler has emulated.
#pragma once

// The name of a uniform block, which has a comparison_state for each resource before it.
#define COMPARISON_BLOCK "@comparisons"

enum comparison_option {
    COMPARISON_LINEAR, // these two are a sampler's
    COMPARISON_TRILINEAR,
    COMPARISON_CLAMPS, // a texture's: its format holds 0 to 1, and the reference is clamped to that
};

// Each number is 0 or 1.
struct comparison_state {
    float results[4]; // for a reference that is less than the texel, equal, greater, or unordered
    float options[4];
};

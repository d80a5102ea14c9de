// Samplers go by names like Unity's inline ones: "linear_clamp", "PointRepeatU_MirrorV".
#pragma once

#include "server/gpu/gpu.h"

enum {
    SAMPLER_NAME_BYTES = 96
};

// The results of comparing a reference with a texel, as bits.
enum {
    COMPARE_LESS = 1,
    COMPARE_EQUAL = 2,
    COMPARE_GREATER = 4,
};

struct sampler {
    struct gpu_sampler gpu;
    uint8_t passes; // the results that pass the sampler's comparison; 0 if it has none
};

// Whether a variable's name gives both a filter and a wrap mode, and so describes a sampler.
bool sampler_from_variable(struct text name, struct sampler *sampler);

// Reads a name that a client gave. A missing one is "linear_clamp".
struct sampler value_sampler(struct value value, struct error *error);

const char *sampler_name(struct sampler sampler, char name[SAMPLER_NAME_BYTES]);

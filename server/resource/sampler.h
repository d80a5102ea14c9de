// Samplers go by names like Unity's inline ones: "linear_clamp", "PointRepeatU_MirrorV".
#pragma once

#include "server/gpu/gpu.h"

enum {
    SAMPLER_NAME_BYTES = 64
};

// Whether a variable's name gives both a filter and a wrap mode, and so describes a sampler.
bool sampler_from_variable(struct text name, struct gpu_sampler *sampler);

// Reads a name that a client gave. A missing one is "linear_clamp".
struct gpu_sampler value_sampler(struct value value, struct error *error);

const char *sampler_name(struct gpu_sampler sampler, char name[SAMPLER_NAME_BYTES]);

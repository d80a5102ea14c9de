// Chooses the samplers of a step, and checks them against the textures that they read.
#pragma once

#include "server/job/argument.h"
#include "server/resource/interface.h"

// Both take an argument for each resource, and report a failure in job->error.

// The device's sampler for resource `index`, which is a sampler or a texture combined with one.
struct gpu_sampler sampling_choose(const struct job *job, const struct interface *interface,
                                   uint32_t index, const struct argument *arguments);

// The contents of resource `index`, which is the COMPARISON_BLOCK.
struct range sampling_comparisons(struct job *job, const struct interface *interface,
                                  uint32_t index, const struct argument *arguments);

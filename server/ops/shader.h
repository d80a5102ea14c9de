// The built-ins' shaders, whose pipelines are made when a job first needs them.
#pragma once

#include "server/job/job.h"

enum {
    SHADER_CONSTANTS = 14,
    SHADER_BINDINGS = 8
};

struct shader {
    const uint32_t *code;
    size_t code_size;
    uint32_t binding_count;
    uint32_t push_size;
    enum gpu_binding bindings[SHADER_BINDINGS]; // storage buffers, unless they are given
    bool uses_subgroups;
};

// A shader with values for its specialisation constants.
struct variant {
    const struct shader *shader;
    uint32_t constants[SHADER_CONSTANTS];
};

// Adds a dispatch to the job. Until the pipeline is made, the job fails with STATUS_BUSY.
void shader_launch(struct job *job, struct variant variant, const struct use *uses,
                   const void *push, uint32_t groups_x, uint32_t groups_y);

// After the bindings, `uses` has the range of three group counts, which must be within the device's
// limits.
void shader_launch_indirect(struct job *job, struct variant variant, const struct use *uses,
                            const void *push);

void shader_free_all(struct device *device);

// A kernel's pipeline, whether the kernel is a client's or built in, and its twin for bundles.
//
// A dispatch costs the GPU and its driver about a microsecond, which is more than a small job's
// work. So once a kernel has often come up twice in one batch it gets a twin, which runs many jobs
// in one dispatch: see compile/bundle.h.
#pragma once

#include "server/engine/chore.h"
#include "server/engine/object.h"
#include "server/gpu/gpu.h"

struct program {
    struct gpu_pipeline *pipeline;
    struct gpu_pipeline *twin;
    uint32_t width; // the most jobs that the twin takes; 0 if there can be none

    struct gpu_pipeline_desc desc;
    struct object *keeper; // of the desc's code, if that needs one
    uint64_t last_batch;
    uint64_t repeats;
};

// Slow, and for any thread. What `desc` points to must last as long as the program.
enum status program_create(struct program *program, struct gpu *gpu,
                           const struct gpu_pipeline_desc *desc, struct error *error);
void program_free(struct program *program);

// Notes a dispatch that the twin could have taken. True, once, when it is time to make that.
bool program_wants_twin(struct program *program, uint64_t batch);

// `mark` is of whoever is to blame if the driver crashes over it.
void program_make_twin(struct program *program, struct engine *engine, struct mark mark);

// A kernel's pipeline, whether the kernel is a client's or built in, and its batched variant.
//
// A dispatch costs the GPU and its driver about a microsecond, which is more than a small job's
// work. So a kernel that has often come up twice in one batch gets a batched variant, which runs a
// bundle of jobs in one dispatch: see compile/bundle.h.
#pragma once

#include "proto/text.h"
#include "server/resource/device.h"

enum {
    PROGRAM_TIMINGS = 4
};

// What a dispatch of some size took: see schedule/estimate.h. Zero groups mark an unused one.
struct timing {
    float groups;
    float bytes;
    float ns;
};

struct program {
    struct gpu_pipeline *pipeline;
    struct gpu_pipeline *batched;
    uint32_t width; // of the table that the batched variant sees; 0 if there can be none

    struct gpu_pipeline_desc desc;
    // Of a client's kernel. A built-in's code is static, and is rewritten when that is needed.
    struct object *code_owner; // keeps desc.code and the next two alive
    struct text batched_code;  // from the compiler
    struct text refusal;       // or why it could not make that
    uint64_t last_batch;
    uint64_t repeats;
    struct timing timings[PROGRAM_TIMINGS]; // the latest first
    bool has_surprised;                     // it was in a batch that took far longer than estimated
};

// Slow, and for any thread. What `desc` points to must last as long as the program.
enum status program_create(struct program *program, struct gpu *gpu,
                           const struct gpu_pipeline_desc *desc, struct error *error);
void program_free(struct program *program);

// Counts a dispatch that a batched variant could have taken, and starts making that after enough of
// them. `suspect` is at fault if the driver crashes over it.
void program_count_dispatch(struct program *program, struct device *device, uint64_t batch,
                            struct kernel_use suspect);

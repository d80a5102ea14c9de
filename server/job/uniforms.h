// Gives a step's uniform block its memory.
//
// A client's jobs often bring the same block again and again. Those share one copy, which spares
// the engine an allocation for each, and the GPU a read over the bus.
#pragma once

#include "server/job/job.h"

// For a step's only block: the range lasts only until the next call, unless a command has it by
// then. Failures go to job->error.
struct range uniforms_place(struct job *job, const void *data, size_t size);

void uniforms_forget(struct context *context);

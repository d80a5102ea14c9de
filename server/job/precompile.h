// Keeps a CPU device's compiling of a client's kernel, which can take many seconds, from holding up
// the other clients: see gpu_precompile.
#pragma once

#include "server/job/job.h"

// Gives STATUS_BUSY, in job->error, until the kernel has been compiled for bindings like these.
enum status precompile_require(struct job *job, struct kernel *kernel, const struct use *uses);

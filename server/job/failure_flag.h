// Lets a step fail its job for a reason that only the GPU can find, such as a volume that is full.
// The job still runs to its end, so its other steps take effect and its reads are delivered.
#pragma once

#include "server/job/job.h"

// Gives four bytes of host memory, which the step must write. If they are not zero once the job
// has run, it ends with `failure`, which lives for ever.
struct range failure_flag_add(struct job *job, const struct error *failure);

// For a job that has run: the failure of its first flag that is set, or NULL.
const struct error *failure_flag_find(const struct job *job);

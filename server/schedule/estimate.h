// Estimates how long a job will hold the GPU, from what its kernels took at similar sizes.
#pragma once

#include "server/job/job.h"

// Infinite if the job must be timed first. The result is kept for as long as `epoch` stays the
// same, so raise that after either of the calls below.
double estimate_job(struct job *job, uint64_t epoch);

// Learns from a run of the job's commands that was timed alone.
void estimate_learn(const struct job *job, size_t first, size_t end, uint64_t nanoseconds);

// Has the job's kernels timed again.
void estimate_forget(const struct job *job);

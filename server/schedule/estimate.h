// Guesses how long a job will hold the GPU, from what its kernels took before.
#pragma once

#include "server/job/job.h"

// Infinite if it has a kernel that has never been timed.
double estimate_job(const struct job *job);

// Learns from a run of the job's commands that was timed alone.
void estimate_learn(const struct job *job, size_t first, size_t end, uint64_t nanoseconds);

// Has the job's kernels timed again.
void estimate_forget(const struct job *job);

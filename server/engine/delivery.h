// A job's life from its admission until its results have left.
#pragma once

#include "server/engine/job.h"

// Hands an allocated job to the scheduler. Its replies will have the given tag.
void delivery_admit(struct job *job, uint32_t tag);

// The job's first `commands` commands have run.
void delivery_progress(struct job *job, size_t commands);

// The job has ended, well if `failure` is NULL. The scheduler lets go of it.
void delivery_complete(struct job *job, const struct error *failure);

// Tells the client of a failure, and does nothing else.
void delivery_report(struct job *job, const struct error *failure);

// For streams, which choose their own moment.
void delivery_send_frame(struct job *job);
void delivery_release(void *context); // the job

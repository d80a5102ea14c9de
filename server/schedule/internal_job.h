// Jobs that the daemon runs for itself. Each has a context, and so a turn, of its own.
#pragma once

#include "server/schedule/scheduler.h"

// `readback` has the bytes of the job's reads, end to end, for as long as the job is referenced.
// `failure` is NULL for a success.
typedef void internal_job_fn(void *argument, const void *readback, const struct error *failure);

// Add commands to the job as a step would, then submit it. NULL when out of memory.
struct job *internal_job_create(struct scheduler *scheduler, struct waiter *waiter,
                                struct error *error);

// Takes the job. If this succeeds, `ended` is called once, later. It may return STATUS_BUSY: start
// again when the waiter is resumed.
enum status internal_job_submit(struct job *job, internal_job_fn *ended, void *argument);

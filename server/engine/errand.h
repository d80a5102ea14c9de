// Jobs that the daemon runs for itself. Each has a turn of its own, as if from another client.
#pragma once

#include "server/engine/job.h"

// Add commands to the job as a step would, then submit it. NULL when out of memory.
struct job *errand_create(struct requester *requester, struct error *error);

// Takes the job. If this succeeds, `ended` is called once, later. It may return STATUS_BUSY: start
// again when the requester is resumed.
enum status errand_submit(struct job *job, errand_fn *ended, void *context);

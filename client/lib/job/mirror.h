// Shared buffers for a daemon that cannot share memory.
#pragma once

#include "client/lib/job/job.h"

bool mirror_is_needed(const kiln_job *job);

// Queues a run of a checked job between the copies that it needs. `done` is called after them all.
enum status mirror_submit(const kiln_job *job, kiln_done_fn *done, void *user, void *receiver,
                          struct error *error);

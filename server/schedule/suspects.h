// What the quarantine asks of jobs: see base/quarantine.h.
#pragma once

#include "server/job/job.h"

// Refuses a job with a quarantined kernel, and isolates one with a kernel on probation. Failures go
// to job->error.
enum status suspects_check(struct quarantine *quarantine, struct job *job);

// Counts an isolated job's good run towards the end of its kernels' probation.
void suspects_count_run(struct quarantine *quarantine, const struct job *job);

// Adds the kernels of the job's commands from `first` to `end` to the record of their batch.
void suspects_record(struct batch_record *record, const struct job *job, size_t first, size_t end);

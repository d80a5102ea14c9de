// Writes the run of a prepared job as fixed records: see proto/record.h.
#pragma once

#include "client/lib/job/job.h"

// Whether the job is prepared, and records can express all that has changed since.
bool record_suits(const kiln_job *job);

void record_write_run(struct writer *writer, const kiln_job *job);

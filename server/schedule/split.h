// Cuts a bulk job into parts, each of which is a batch.
#pragma once

#include "server/job/job.h"

// Where the part ends that starts at the first of the job's commands not yet submitted.
// With `by_engine`, its commands all have the same split_engine. With `slices`, it also ends after
// each slice of a copy over the bus.
size_t split_part_end(const struct job *job, bool by_engine, bool slices);

// GPU_UPLOADS or GPU_DOWNLOADS for a command that is worth a copy engine's batch, and otherwise 0.
unsigned split_engine(const struct job *job, size_t command);

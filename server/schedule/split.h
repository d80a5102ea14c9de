// Cuts a bulk job into parts, each of which is a batch.
#pragma once

#include "server/job/job.h"

// Where the part ends that starts at the first of the job's commands not yet submitted.
// With `slices`, it also ends after each slice of a copy over the bus.
size_t split_part_end(const struct job *job, bool slices);

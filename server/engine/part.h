// Cuts a slow job into parts, each of which is a batch.
#pragma once

#include "server/engine/job.h"

// Where the part ends that starts at the first of the job's commands not yet submitted.
size_t part_end(const struct job *job);

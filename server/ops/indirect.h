// Makes a client's group counts safe to dispatch with.
#pragma once

#include "server/job/job.h"

// Returns a scratch copy of the three counts at the range's start, clamped to the device's limits.
struct range indirect_clamp(struct job *job, struct range counts);

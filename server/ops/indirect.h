// Makes a client's group counts safe to dispatch with.
#pragma once

#include "server/engine/job.h"

// Gives a private copy of the three counts that the range starts with, held to the device's limits.
struct range indirect_clamp(struct job *job, struct range counts);

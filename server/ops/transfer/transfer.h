// Copies that the daemon adds to a job itself, such as the snapshot of a durable buffer.
#pragma once

#include "server/engine/job.h"

// Copies between two ranges of one size. Either may be the whole of a texture.
void transfer_whole(struct job *job, struct range to, struct range from);

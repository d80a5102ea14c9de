// Copies that the daemon adds to a job itself, such as the snapshot of a durable buffer.
#pragma once

#include "server/job/argument.h"

// Copies between ranges or boxes of textures, which have the same number of bytes.
void transfer_copy(struct job *job, struct argument to, struct argument from);

// Copies that the daemon adds to a job itself, such as the snapshot of a durable buffer.
#pragma once

#include "server/job/argument.h"

// Copies between ranges or boxes of textures, which have the same number of bytes.
void transfer_copy(struct job *job, struct argument to, struct argument from);

// Adds a read, as the step of that name does.
void transfer_read(struct job *job, struct argument from);

// Both copy the `size` bytes of a resource: a texture's mip levels follow each other without
// padding.
void transfer_save(struct job *job, struct range to, struct resource *resource);
void transfer_restore(struct job *job, struct resource *resource, struct range from);

// Has what a job writes to durable resources on disk before the job completes.
//
// Such a job ends with a copy of each resource to the host. From its start until those copies are
// saved, other jobs that use the resources wait, so nobody builds on data that might yet be lost.
#pragma once

#include "server/named/catalog.h"

// Ends the job with a copy of the entry's resource, unless it has one. Failures go to job->error.
void durable_add_snapshot(struct job *job, struct named *named);

// For the job's operations. The second saves the copies, and then completes it by job->wrapped.
void durable_start(struct job *job);
void durable_complete(struct job *job, const struct error *failure);

// Fails if the resource holds what could not be saved.
enum status durable_check_not_lost(const struct resource *resource, struct error *error);

// How many bytes of a resource are stored: its own, then a buffer's counter's.
uint64_t durable_size(const struct resource *resource);

// Add commands that copy those bytes.
void durable_copy_out(struct job *job, struct range to, struct resource *resource);
void durable_copy_in(struct job *job, struct resource *resource, struct range from);

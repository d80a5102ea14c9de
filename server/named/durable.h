// What named resources ask of the jobs that use them: permission, and that what they write to a
// durable one is on disk before they complete.
//
// Such a job ends with a copy of each resource to the host. From its start until those copies are
// saved, other jobs that use the resources wait, so nobody builds on data that might yet be lost.
#pragma once

#include "server/job/job.h"

// Checks the job's uses of named resources. If any is durable, adds the copies, and wraps the job's
// operations in ones that wait and save. Failures go to job->error.
enum status durable_guard(struct job *job);

// How many bytes of a resource are stored: its own, then a buffer's counter's.
uint64_t durable_size(const struct resource *resource);

// Add commands that copy those bytes.
void durable_copy_out(struct job *job, struct range to, struct resource *resource);
void durable_copy_in(struct job *job, struct resource *resource, struct range from);

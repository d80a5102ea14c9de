// What named buffers ask of the jobs that use them: permission, and that what they write to a
// durable one is on disk before they complete.
//
// Such a job ends with a copy of each buffer to the host. From its start until those copies are
// saved, other jobs that use the buffers wait, so nobody builds on data that might yet be lost.
#pragma once

#include "server/engine/job.h"

// Checks the job's uses of named buffers, and adds the copies. Failures go to job->error.
enum status durable_guard(struct job *job);

// How many bytes of a buffer are stored: its own, then its counter's.
uint64_t durable_size(const struct buffer *buffer);

// Add commands that copy those bytes.
void durable_copy_out(struct job *job, struct range to, struct buffer *buffer);
void durable_copy_in(struct job *job, struct buffer *buffer, struct range from);

bool durable_must_wait(const struct job *job);

// For a job with `saves`, when it starts and when the GPU is done with it. The second completes it.
void durable_start(struct job *job);
void durable_finish(struct job *job);

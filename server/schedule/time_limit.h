// Holds each job to the time limit.
//
// Nothing tells the CPU which of a batch's jobs is running, or whether a batch is only waiting for
// another. So once a batch has taken a while, its kernels' loop checks are asked to report, a job
// is charged for the time in which it does, and it is stopped when that reaches the limit. A batch
// that is overdue while nothing reports costs a restart of the engine.
#pragma once

#include "server/schedule/scheduler.h"

// Stops the jobs that have used up their time. Fails if only a restart can end one.
enum status time_limit_enforce(struct scheduler *scheduler, uint64_t now, struct error *error);

// When that is next due, or UINT64_MAX.
uint64_t time_limit_next_look(struct scheduler *scheduler);

// The running batch that will be first to pass the limit, or NULL.
const struct batch *time_limit_most_urgent(struct scheduler *scheduler);

// For a batch that has ended: stops the jobs whose loops the driver has cut short.
void time_limit_end_batch(struct scheduler *scheduler, struct batch *batch, uint64_t now);

// What the latency and bulk queues have in common: which of them a job belongs on, and how a batch
// is opened, filled and submitted.
#pragma once

#include "server/schedule/scheduler.h"

enum {
    // A job that may take longer than this would hold up the small ones noticeably, and gains
    // little from sharing a submit.
    LATENCY_JOB_NS = 250000,
    // With one batch running and one behind it the GPU never waits, and the rest grow into the
    // next.
    BATCHES_IN_FLIGHT = 2,
};

static inline uint64_t batches_in_flight(const struct scheduler *scheduler,
                                         enum gpu_queue_kind which)
{
    return scheduler->queues[which].submitted - scheduler->queues[which].retired;
}

// The queue on which a context's first job may start now, or GPU_QUEUES if it must wait.
enum gpu_queue_kind batch_queue_for(const struct job *job, double cost_ns, uint64_t now);

// Takes the job off the ready queue, as ready_queue_take does.
void batch_start_job(struct scheduler *scheduler, struct job *job, struct link *served,
                     uint64_t now);

enum status batch_open(struct scheduler *scheduler, enum gpu_queue_kind which, unsigned flags,
                       struct error *error);

// Records the job's commands that come before `end` and have not been submitted.
void batch_record(struct scheduler *scheduler, struct job *job, size_t end);

enum status batch_submit(struct scheduler *scheduler, enum gpu_queue_kind which,
                         struct error *error);

// Each submits one batch if it has room and work, and says whether it did.
bool latency_submit(struct scheduler *scheduler, struct error *error);
bool bulk_submit(struct scheduler *scheduler, struct error *error);

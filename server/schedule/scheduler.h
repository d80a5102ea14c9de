// Decides what goes to the GPU when, and completes jobs as their batches end.
//
// The latency queue takes whatever small jobs are ready, from all contexts, in one batch. The bulk
// queue takes one job at a time and times it: one that is large, or has a kernel not yet known to
// be quick. Order holds across the queues because a bulk batch waits for the latency ones before
// it, and a latency job waits while its context or one of its buffers has work in the bulk queue.
//
// Within a queue, a batch that spends much of its time on the bus starts beside the ones before it
// unless they conflict, so that uploads, kernels and downloads overlap. Batches still retire in
// order.
#pragma once

#include "server/base/arithmetic.h"
#include "server/base/limits.h"
#include "server/schedule/fairness.h"
#include "server/schedule/ready_queue.h"
#include "server/schedule/recorder.h"

struct batch {
    struct link jobs; // those that end with it
    size_t job_count;
    size_t looping_count; // of those, with has_loops
    size_t command_count;
    size_t bundled_count;
    double cost_ns;              // as estimated
    bool overlaps;               // it follows only the batches that it conflicts with
    struct batch_record *record; // for the quarantine
    uint64_t submitted_at;
    // On the bulk queue, a batch is a part of one job.
    struct job *job;
    size_t first_command;
    size_t end_command;
    bool is_timed;
    bool is_warm_up; // it only has the driver compile the job's kernels
    struct footprint footprint;
};

struct batch_queue {
    struct gpu_queue *gpu;
    uint64_t submitted;
    uint64_t retired;
    uint64_t busy_at;    // when a batch was last found still running
    uint64_t free_since; // when the batch that is now first got its turn
    uint64_t looked_at;  // by time_limit.c
    struct batch batches[GPU_QUEUE_DEPTH];
};

struct scheduler_desc {
    struct device *device;
    struct quarantine *quarantine;
    const struct limits *limits;
    bool polls; // the loop stays awake for short batches
    bool bundles;
    bool bundles_always; // even when that shows no gain
    // Called while a latency batch is open, to add the jobs that follow from those in it. May be
    // NULL.
    void (*add_followers)(void *argument);
    void *argument;
};

struct scheduler {
    struct scheduler_desc desc;
    bool is_contended; // several clients are connected, so a long copy should let others in
    struct batch_queue queues[GPU_QUEUES];
    struct ready_queue ready;
    struct fairness fairness;
    uint64_t estimate_epoch; // rises with each measurement
    struct job *unfinished;  // the bulk job that has parts yet to be submitted
    bool has_passed_over;    // a job that the latency queue could not take may be waiting
    bool isolating;          // an isolated job has started, and has not ended
    double bulk_cost_ns;     // the estimate for the latest job on the bulk queue
    uint64_t bulk_jobs_started;
    bool bulk_draws;
    bool bulk_overlaps;
    uint64_t now;    // one reading of the clock, by scheduler_retire, serves all the jobs of a turn
    bool is_in_turn; // `now` is fresh
    uint64_t poll_until;
    uint64_t patient_until; // no batch is overdue before this
    uv_async_t wake;
    uv_timer_t deadline;
    uint64_t batches_finished;
    struct recorder recorder;
};

enum status scheduler_init(struct scheduler *scheduler, const struct scheduler_desc *desc,
                           struct error *error);
void scheduler_free(struct scheduler *scheduler);

// Gives a job that has its operations its memory, and queues it. After a failure, which goes to
// job->error and may be STATUS_BUSY, the job is still the caller's.
enum status scheduler_add(struct scheduler *scheduler, struct job *job);

// If either of these fails, the engine cannot go on, and scheduler_abandon tells the jobs'
// submitters.
enum status scheduler_submit(struct scheduler *scheduler, struct error *error);
enum status scheduler_retire(struct scheduler *scheduler, struct error *error);
void scheduler_abandon(struct scheduler *scheduler, const struct error *cause);

static inline bool scheduler_is_polling(const struct scheduler *scheduler)
{
    return scheduler->desc.polls && scheduler->now < scheduler->poll_until;
}

// False while the loop should keep polling. Otherwise it has arranged to be woken.
bool scheduler_rest(struct scheduler *scheduler);

bool scheduler_is_idle(const struct scheduler *scheduler);

static inline struct batch *queue_batch(struct batch_queue *queue, uint64_t serial)
{
    return &queue->batches[serial % GPU_QUEUE_DEPTH];
}

// The oldest that has not been retired, or NULL.
static inline struct batch *queue_running_batch(struct batch_queue *queue)
{
    return queue->retired < queue->submitted ? queue_batch(queue, queue->retired + 1) : NULL;
}

static inline uint64_t queue_running_since(const struct batch_queue *queue,
                                           const struct batch *batch)
{
    return larger(queue->free_since, batch->submitted_at);
}

// NULL if the batch has none, or several.
static inline struct job *batch_only_job(const struct batch *batch)
{
    return batch->job_count == 1 ? list_first(&batch->jobs, struct job, link) : batch->job;
}

// Decides what goes to the GPU when, and completes jobs as their batches end.
//
// The quick lane takes whatever small jobs are ready, from all clients, in one batch. The slow lane
// takes one job at a time and times it: one that is large, or has a kernel not yet known to be
// quick. Order holds across the lanes because a slow batch waits for the quick ones before it, and
// a quick job waits while its client or one of its buffers has work in the slow lane.
#pragma once

#include <uv.h>

#include "server/engine/recorder.h"
#include "server/ledger.h"
#include "server/list.h"

struct client;
struct engine;
struct job;

struct batch {
    struct link jobs; // those that end with it
    size_t job_count;
    size_t command_count;
    size_t bundled_count;
    struct batch_note *note;
    uint64_t submitted_at;
    // On the slow lane, a batch is a part of one job.
    struct job *job;
    size_t first_command;
    size_t end_command;
    bool is_warm_up; // it only has the driver compile the job's kernels
};

struct lane {
    struct gpu_queue *queue;
    uint64_t submitted;
    uint64_t retired;
    uint64_t busy_at;    // when a batch was last found still running
    uint64_t free_since; // when the batch that is now first got its turn
    struct batch batches[GPU_QUEUE_DEPTH];
};

struct scheduler {
    struct engine *engine;
    struct lane lanes[GPU_LANES];
    struct link ready; // clients with waiting jobs, the longest unserved first
    size_t waiting_count;
    struct job *unfinished; // the slow job that has parts yet to be submitted
    bool changed;           // something has happened that may let a job start
    bool has_passed_over;   // a job that the quick lane could not take may be waiting
    bool isolating;         // an isolated job has started, and has not ended
    double slow_cost_ns;    // the estimate for the latest job on the slow lane
    bool slow_draws;
    uint64_t intake_time; // one reading of the clock serves all the jobs of a turn
    uint64_t next_expiry; // when to look for jobs that are past their deadlines
    uint64_t poll_until;
    uv_async_t wake;
    uv_timer_t deadline;
    uint64_t jobs_finished;
    uint64_t batches_finished;
    struct recorder recorder;
};

enum status scheduler_init(struct scheduler *scheduler, struct engine *engine, struct error *error);
void scheduler_free(struct scheduler *scheduler);

// If either of these fails, the engine cannot go on, and scheduler_abandon tells the clients.
enum status scheduler_submit(struct scheduler *scheduler, struct error *error);
enum status scheduler_retire(struct scheduler *scheduler, struct error *error);
void scheduler_abandon(struct scheduler *scheduler, const struct error *cause);

// False while the loop should keep polling. Otherwise it has arranged to be woken.
bool scheduler_rest(struct scheduler *scheduler);

bool scheduler_is_idle(const struct scheduler *scheduler);

static inline struct batch *lane_batch(struct lane *lane, uint64_t serial)
{
    return &lane->batches[serial % GPU_QUEUE_DEPTH];
}

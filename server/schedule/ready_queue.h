// Jobs that have been admitted and have not started: the only ones that can still end with no
// effect. Each context has its own in order, and the contexts take turns.
#pragma once

#include "server/job/job.h"

struct ready_queue {
    struct link contexts; // those with waiting jobs, the longest unserved first
    size_t job_count;
    uint64_t next_expiry; // when to look for jobs that are past their deadlines
    bool changed;         // something has happened that may let a job start
};

void ready_queue_init(struct ready_queue *ready);
void ready_queue_add(struct ready_queue *ready, struct job *job, uint64_t now);

// The context's oldest job, after ending any that are past their deadlines. NULL if it has none.
struct job *ready_queue_first(struct ready_queue *ready, struct context *context, uint64_t now);

// Takes a job off its context's queue, and moves the context to `served` if it has more.
void ready_queue_take(struct ready_queue *ready, struct job *job, struct link *served,
                      uint64_t now);

// Records in `verdict` why the job must end, if it must.
typedef void job_filter_fn(const struct job *job, void *argument, struct error *verdict);

// Ends the waiting jobs that the filter fails: those of one context, or of all if that is NULL.
void ready_queue_filter(struct ready_queue *ready, struct context *context, job_filter_fn *filter,
                        void *argument);

// Ends them all as not run.
void ready_queue_drop(struct ready_queue *ready, struct context *context);

// Ends the jobs that are past their deadlines, if it is time to look.
void ready_queue_expire(struct ready_queue *ready, uint64_t now);

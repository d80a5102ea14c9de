// Holds each job to the time limit.
#include "server/schedule/time_limit.h"

#include "server/base/arithmetic.h"
#include "server/job/loop_checks.h"

// What a CPU device gets beyond the time limit, to compile a job's kernels.
#define WARM_UP_NS UINT64_C(60000000000)

// How long a job has to end once it is stopped, and to report again once it has reported.
#define GRACE_NS UINT64_C(5000000000)

enum {
    // Between looks at a running batch. A short limit is divided into at least so many.
    LOOK_NS = 100000000,
    LOOKS_IN_LIMIT = 8,
    // A job that reports counts as having run since its last report, but for at most so many looks.
    LOOKS_IN_REPORT = 4,
};

static uint64_t limit_of(const struct scheduler *scheduler)
{
    return (uint64_t)(scheduler->desc.limits->job_timeout * 1e9);
}

static uint64_t look_interval(const struct scheduler *scheduler)
{
    return smaller(LOOK_NS, limit_of(scheduler) / LOOKS_IN_LIMIT);
}

static uint64_t next_look(const struct scheduler *scheduler, const struct batch_queue *queue,
                          const struct batch *batch)
{
    return larger(queue_running_since(queue, batch), queue->looked_at) + look_interval(scheduler);
}

static struct job_part part_in(const struct batch *batch, struct job *job)
{
    return batch->job ? (struct job_part){job, batch->first_command, batch->end_command}
                      : (struct job_part){job, 0, job->arrays.commands.count};
}

static void stop(struct scheduler *scheduler, struct job *job, uint64_t now)
{
    loop_checks_stop(job);
    scheduler->patient_until = now + GRACE_NS;
}

static void look_at_job(struct scheduler *scheduler, struct job_part part, uint64_t since,
                        uint64_t now)
{
    struct job *job = part.job;
    if (!job->has_loops || job->is_stopped || !loop_checks_see_running(part)) {
        return;
    }
    job->reported_ns +=
        smaller(now - larger(since, job->reported_at), LOOKS_IN_REPORT * look_interval(scheduler));
    job->reported_at = now;
    scheduler->patient_until = now + GRACE_NS;
    if (job->gpu_ns + job->reported_ns >= limit_of(scheduler)) {
        stop(scheduler, job, now);
    }
}

static void look_at_batch(struct scheduler *scheduler, struct batch_queue *queue,
                          struct batch *batch, uint64_t now)
{
    uint64_t since = queue_running_since(queue, batch);
    queue->looked_at = now;
    if (batch->job) {
        look_at_job(scheduler, part_in(batch, batch->job), since, now);
        return;
    }
    list_for_each (struct job, job, &batch->jobs, link) {
        look_at_job(scheduler, part_in(batch, job), since, now);
    }
}

// The limit is for each job. Only those with loops can use much of it unforeseen.
static uint64_t time_left(const struct batch *batch, uint64_t limit)
{
    if (!batch->job) {
        return limit * larger(batch->looping_count, 1);
    }
    return limit - smaller(batch->job->gpu_ns, limit) + (batch->is_warm_up ? WARM_UP_NS : 0);
}

static const struct batch *most_urgent(struct scheduler *scheduler, uint64_t *deadline)
{
    uint64_t limit = limit_of(scheduler);
    const struct batch *urgent = NULL;
    *deadline = UINT64_MAX;
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        const struct batch *batch = queue_running_batch(queue);
        if (!batch) {
            continue;
        }
        uint64_t due = queue_running_since(queue, batch) + time_left(batch, limit);
        // On one queue two batches can be due at once. The earlier one is running.
        if (due < *deadline ||
            (urgent && due == *deadline && batch->submitted_at < urgent->submitted_at)) {
            *deadline = due;
            urgent = batch;
        }
    }
    *deadline = larger(*deadline, scheduler->patient_until);
    return urgent;
}

const struct batch *time_limit_most_urgent(struct scheduler *scheduler)
{
    return most_urgent(scheduler, &(uint64_t){0});
}

enum status time_limit_enforce(struct scheduler *scheduler, uint64_t now, struct error *error)
{
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        struct batch *batch = queue_running_batch(queue);
        if (batch && now >= next_look(scheduler, queue, batch)) {
            look_at_batch(scheduler, queue, batch, now);
        }
    }
    uint64_t deadline;
    const struct batch *batch = most_urgent(scheduler, &deadline);
    if (!batch || now < deadline) {
        return STATUS_OK;
    }
    // A job that is alone in its batch needs no report to be found out. Even without checks, one
    // that has spent its time in earlier parts can be ended after this one.
    struct job *job = batch_only_job(batch);
    if (job && (job->has_loops || job->gpu_ns) && !job->is_stopped) {
        stop(scheduler, job, now);
        return STATUS_OK;
    }
    return error_set(error, STATUS_TIMED_OUT,
                     "a job ran past the time limit of %g s (kilnd --job-timeout)",
                     scheduler->desc.limits->job_timeout);
}

uint64_t time_limit_next_look(struct scheduler *scheduler)
{
    uint64_t next;
    most_urgent(scheduler, &next);
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        const struct batch *batch = queue_running_batch(queue);
        next = batch ? smaller(next, next_look(scheduler, queue, batch)) : next;
    }
    return next;
}

static void end_part(struct scheduler *scheduler, struct job_part part, uint64_t now)
{
    part.job->reported_ns = 0; // the batch's time goes to gpu_ns
    if (part.job->has_loops && scheduler->desc.device->loop_limit) {
        loop_checks_find_cut(part);
    }
    // Whatever the job has kept waiting gets its own time in full.
    for (int i = 0; part.job->is_stopped && i < GPU_QUEUES; i++) {
        scheduler->queues[i].free_since = now;
        scheduler->patient_until = now + GRACE_NS;
    }
}

void time_limit_end_batch(struct scheduler *scheduler, struct batch *batch, uint64_t now)
{
    if (batch->job) {
        end_part(scheduler, part_in(batch, batch->job), now);
    } else if (batch->looping_count) {
        list_for_each (struct job, job, &batch->jobs, link) {
            end_part(scheduler, part_in(batch, job), now);
        }
    }
}

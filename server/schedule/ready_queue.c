// Jobs that have been admitted and have not started.
#include "server/schedule/ready_queue.h"

#include "server/base/arithmetic.h"

// Looking through every queue takes time, so it happens no more often than this. Looking less often
// would only tell clients later: a job is checked again before it starts.
enum {
    EXPIRY_INTERVAL_NS = 1000000
};

static const struct error expired = {STATUS_EXPIRED,
                                     "its deadline passed before the job could start"};

void ready_queue_init(struct ready_queue *ready)
{
    *ready = (struct ready_queue){.next_expiry = UINT64_MAX};
    list_init(&ready->contexts);
}

void ready_queue_add(struct ready_queue *ready, struct job *job, uint64_t now)
{
    job->admitted_at = now;
    if (list_is_empty(&job->context->waiting)) {
        list_append(&ready->contexts, &job->context->ready_link);
    }
    list_append(&job->context->waiting, &job->link);
    ready->next_expiry = smaller(ready->next_expiry, job->deadline);
    ready->job_count++;
    ready->changed = true;
}

static void unlink_job(struct ready_queue *ready, struct job *job)
{
    ready->job_count--;
    list_remove(&job->link);
    if (list_is_empty(&job->context->waiting)) {
        list_remove(&job->context->ready_link);
    }
}

static void end(struct ready_queue *ready, struct job *job, const struct error *cause)
{
    ready->changed = true;
    unlink_job(ready, job);
    job->operations->complete(job, cause);
}

// Ending a context's last job may free the context, so this never looks at it after that.
static struct job *job_after(const struct job *job)
{
    return list_after(&job->context->waiting, &job->link, struct job, link);
}

struct job *ready_queue_first(struct ready_queue *ready, struct context *context, uint64_t now)
{
    struct job *job = list_first(&context->waiting, struct job, link);
    while (job && now >= job->deadline) {
        struct job *next = job_after(job);
        end(ready, job, &expired);
        job = next;
    }
    return job;
}

void ready_queue_take(struct ready_queue *ready, struct job *job, struct link *served, uint64_t now)
{
    job->queue_ns = now - job->admitted_at;
    list_append(served, &job->context->ready_link);
    unlink_job(ready, job);
}

void ready_queue_filter(struct ready_queue *ready, struct context *context, job_filter_fn *filter,
                        void *argument)
{
    if (!context) {
        list_for_each (struct context, each, &ready->contexts, ready_link) {
            ready_queue_filter(ready, each, filter, argument);
        }
        return;
    }
    struct error verdict;
    for (struct job *job = list_first(&context->waiting, struct job, link), *next; job;
         job = next) {
        next = job_after(job);
        verdict.status = STATUS_OK;
        filter(job, argument, &verdict);
        if (verdict.status) {
            end(ready, job, &verdict);
        }
    }
}

static void fail_all(const struct job *job, void *argument, struct error *verdict)
{
    (void)job, (void)argument;
    error_set(verdict, STATUS_NOT_RUN, "the engine stopped before this job");
}

void ready_queue_drop(struct ready_queue *ready, struct context *context)
{
    ready_queue_filter(ready, context, fail_all, NULL);
}

struct expiry {
    uint64_t now;
    uint64_t next;
};

static void fail_expired(const struct job *job, void *argument, struct error *verdict)
{
    struct expiry *expiry = argument;
    if (expiry->now >= job->deadline) {
        *verdict = expired;
    } else {
        expiry->next =
            smaller(expiry->next, larger(job->deadline, expiry->now + EXPIRY_INTERVAL_NS));
    }
}

void ready_queue_expire(struct ready_queue *ready, uint64_t now)
{
    if (now >= ready->next_expiry) {
        struct expiry expiry = {now, UINT64_MAX};
        ready_queue_filter(ready, NULL, fail_expired, &expiry);
        ready->next_expiry = expiry.next;
    }
}

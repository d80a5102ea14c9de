// Jobs that the daemon runs for itself.
#include "server/schedule/internal_job.h"

#include <stdlib.h>

struct submitter {
    struct context context;
    struct scheduler *scheduler;
    internal_job_fn *ended;
    void *argument;
};

static void complete(struct job *job, const struct error *failure)
{
    const struct submitter *submitter = job->submitter;
    const struct slot *readback = &job->areas[JOB_READBACK].slot;
    job_release_objects(job);
    submitter->ended(submitter->argument, readback->slab ? gpu_span_data(readback->span) : NULL,
                     failure);
    job_release(job);
}

static void released(struct job *job)
{
    free(job->submitter);
}

struct job *internal_job_create(struct scheduler *scheduler, struct waiter *waiter,
                                struct error *error)
{
    static const struct job_operations operations = {.complete = complete, .released = released};
    struct submitter *submitter = malloc(sizeof *submitter);
    if (!submitter) {
        error_no_memory(error);
        return NULL;
    }
    context_init(&submitter->context, scheduler->desc.device, NULL, NULL);
    submitter->scheduler = scheduler;
    struct job *job = job_create(&submitter->context, waiter, error);
    if (!job) {
        free(submitter);
        return NULL;
    }
    job->operations = &operations;
    job->submitter = submitter;
    return job;
}

enum status internal_job_submit(struct job *job, internal_job_fn *ended, void *argument)
{
    struct submitter *submitter = job->submitter;
    struct error *error = job->error;
    submitter->ended = ended;
    submitter->argument = argument;
    if (error->status || scheduler_add(submitter->scheduler, job)) {
        job_release(job);
    }
    return error->status;
}

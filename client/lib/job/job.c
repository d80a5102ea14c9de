// Makes and destroys jobs, and sets their options. Nothing here talks to the daemon.
#include "client/lib/job/job.h"

#include <stdlib.h>

kiln_job *kiln_job_create(kiln_client *client)
{
    kiln_job *job = client ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        struct error error = {0};
        error_no_memory(&error);
        client_report(client, &error);
        return NULL;
    }
    job->client = client;
    job->number = ++client->jobs_made;
    LIST_INSERT_HEAD(&client->jobs, job, link);
    return job;
}

static void argument_free(kiln_argument *argument)
{
    object_release((struct object *)argument->buffer);
    free(argument->numbers.items);
    writer_free(&argument->text);
    free(argument);
}

static void step_free(kiln_step *step)
{
    for (size_t i = 0; i < step->arguments.count; i++) {
        argument_free(step->arguments.items[i]);
    }
    free(step->arguments.items);
    kiln_kernel_destroy(step->kernel);
    free(step);
}

void kiln_job_destroy(kiln_job *job)
{
    if (!job) {
        return;
    }
    LIST_REMOVE(job, link);
    object_release(job->prepared);
    for (size_t i = 0; i < job->steps.count; i++) {
        step_free(job->steps.items[i]);
    }
    free(job->steps.items);
    free(job->changed.items);
    free(job->clock_arguments.items);
    free(job);
}

enum status job_check_object(kiln_job *job, const struct object *object, const char *role)
{
    if (!object) {
        return error_set(&job->error, STATUS_INVALID, "'%s' is NULL", role);
    }
    if (object->client != job->client) {
        return error_set(&job->error, STATUS_INVALID, "'%s' belongs to another client", role);
    }
    return STATUS_OK;
}

void kiln_job_set_deadline(kiln_job *job, uint64_t microseconds)
{
    if (job) {
        job->deadline_us = microseconds;
    }
}

void kiln_job_time(kiln_job *job)
{
    if (!job) {
        return;
    }
    if (job->prepared && !job->timed) {
        error_set(&job->error, STATUS_INVALID, "call kiln_job_time before kiln_job_prepare");
    }
    job->timed = true;
}

void kiln_job_profile(kiln_job *job)
{
    if (!job) {
        return;
    }
    if (job->prepared && !job->profiled) {
        error_set(&job->error, STATUS_INVALID, "call kiln_job_profile before kiln_job_prepare");
    }
    if (!job->client->has_reports) {
        error_set(&job->error, STATUS_UNSUPPORTED,
                  "this daemon cannot profile: that needs kilnd 0.2 or later");
    }
    job->profiled = true;
    job->timed = true;
}

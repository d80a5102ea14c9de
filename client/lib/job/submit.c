// Submits, runs and prepares jobs.
#include "client/lib/job/submit.h"

#include "client/lib/job/encode.h"
#include "client/lib/job/mirror.h"

static enum status submit_job(kiln_job *job, kiln_done_fn *done, void *user, bool borrows,
                              struct error *error)
{
    if (encode_check(job, error)) {
        return error->status;
    }
    void *receiver = done == waiter_done ? NULL : user; // callbacks must not see a waiter
    if (mirror_is_needed(job)) {
        return mirror_submit(job, done, user, receiver, error);
    }
    struct request *request = encode_run(job, receiver, borrows, error);
    return request ? request_queue(request, done, user, error) : error->status;
}

enum status submit_awaited(kiln_job *job, struct waiter *waiter, bool borrows, struct error *error)
{
    waiter->pending += submit_job(job, waiter_done, waiter, borrows, error) == STATUS_OK;
    return error->status;
}

kiln_status kiln_job_submit(kiln_job *job, kiln_done_fn *done, void *user)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    struct error error;
    error_init(&error);
    if (!client_may_queue(job->client, &error)) {
        submit_job(job, done, user, false, &error);
    }
    return client_report(job->client, &error);
}

kiln_status kiln_job_run(kiln_job *job)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    kiln_client *client = job->client;
    struct error error = {0};
    struct waiter waiter = {.error = &error};
    if (!wait_may_block(client, &error) &&
        !submit_awaited(job, &waiter, request_may_borrow(&client->requests), &error)) {
        waiter_wait(client, &waiter, 0);
    }
    kiln_report_release(client->last_report);
    client->last_report = waiter.report;
    return client_report(client, &error);
}

const kiln_report *kiln_last_report(const kiln_client *client)
{
    return client ? client->last_report : NULL;
}

static enum status prepare(kiln_job *job, struct error *error)
{
    job->prepared = object_create(&job->client->objects, sizeof *job->prepared, NULL, error);
    struct request *request =
        job->prepared ? request_begin(&job->client->requests, FRAME_PREPARE, error) : NULL;
    if (request) {
        request_create(request, job->prepared);
        encode_job(request->writer, job);
        encode_hold_objects(request, job);
        call_finish(job->client, request, error);
    }
    if (error->status) {
        object_release(job->prepared);
        job->prepared = NULL;
    }
    return error->status;
}

kiln_status kiln_job_prepare(kiln_job *job)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    struct error error = {0};
    if (!wait_may_block(job->client, &error) && !encode_check(job, &error) && !job->prepared) {
        prepare(job, &error);
    }
    return client_report(job->client, &error);
}

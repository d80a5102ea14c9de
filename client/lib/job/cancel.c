// Asks the daemon to drop a job's runs that have not started.
//
// A tag is used again only after its reply, and the daemon takes requests in order, so a
// cancellation can never meet a later request that has the same tag.
#include "client/lib/job/job.h"
#include "proto/protocol.h"

static size_t count_runs(const kiln_job *job)
{
    size_t count = 0;
    const struct request *run = TAILQ_FIRST(&job->client->requests.pending);
    for (; run; run = TAILQ_NEXT(run, link)) {
        count += run->job_number == job->number;
    }
    return count;
}

// Cancels the oldest `count` runs, and unmarks them, so that calling again queues nothing more.
static enum status cancel_runs(const kiln_job *job, size_t count, struct error *error)
{
    struct request *request = request_begin(&job->client->requests, FRAME_CANCEL, error);
    if (!request) {
        return error->status;
    }
    request->internal = true;
    writer_array(request->writer, count);
    struct request *run = TAILQ_FIRST(&job->client->requests.pending);
    for (; count; run = TAILQ_NEXT(run, link)) {
        if (run->job_number == job->number) {
            writer_uint(request->writer, run->tag);
            run->job_number = 0;
            count--;
        }
    }
    return request_queue(request, NULL, NULL, error);
}

kiln_status kiln_job_cancel(kiln_job *job)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    struct error error = {0};
    // Cancelling is never refused as KILN_BUSY, because a busy client needs it most.
    connection_check(&job->client->connection, &error);
    for (size_t left = count_runs(job); left && !error.status;) {
        size_t count = left < LIMIT_CANCELLED_TAGS ? left : LIMIT_CANCELLED_TAGS;
        cancel_runs(job, count, &error);
        left -= count;
    }
    return client_report(job->client, &error);
}

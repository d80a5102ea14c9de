// Jobs that the daemon runs for itself.
#include "server/engine/errand.h"

#include "server/engine/delivery.h"

struct job *errand_create(struct requester *requester, struct error *error)
{
    struct client *nobody = client_create(requester->engine);
    if (!nobody) {
        error_no_memory(error);
        return NULL;
    }
    struct job *job = job_create(nobody, requester, error);
    if (!job) {
        client_release(nobody);
    }
    return job;
}

enum status errand_submit(struct job *job, errand_fn *ended, void *context)
{
    struct client *nobody = job->client;
    struct error *error = job->error;
    job->errand = ended;
    job->errand_context = context;
    if (error->status || job_allocate(job)) {
        job_discard(job);
    } else {
        delivery_admit(job, 0);
    }
    client_release(nobody);
    return error->status;
}

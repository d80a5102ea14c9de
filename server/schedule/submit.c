// Takes jobs in, and has the queues submit them. retire.c ends them.
#include "server/schedule/scheduler.h"

#include "server/schedule/private.h"
#include "server/schedule/suspects.h"

_Static_assert(QUARANTINE_BATCHES >= GPU_QUEUES * GPU_QUEUE_DEPTH, "each batch needs a record");

static void wake_loop(void *wake)
{
    uv_async_send(wake);
}

enum status scheduler_init(struct scheduler *scheduler, const struct scheduler_desc *desc,
                           struct error *error)
{
    scheduler->desc = *desc;
    scheduler->recorder.bundles_at_all = desc->bundles;
    scheduler->recorder.bundles_always = desc->bundles_always;
    scheduler->estimate_epoch = 1;
    ready_queue_init(&scheduler->ready);
    uv_timer_init(desc->device->tasks.loop, &scheduler->deadline);
    if (uv_async_init(desc->device->tasks.loop, &scheduler->wake, NULL) != 0) {
        return error_set(error, STATUS_SYSTEM, "cannot start the scheduler");
    }
    for (int i = 0; i < GPU_QUEUES; i++) {
        struct batch_queue *queue = &scheduler->queues[i];
        for (int j = 0; j < GPU_QUEUE_DEPTH; j++) {
            list_init(&queue->batches[j].jobs);
            queue->batches[j].record = &desc->quarantine->on_gpu[i * GPU_QUEUE_DEPTH + j];
        }
        if (gpu_queue_create(desc->device->gpu, i, wake_loop, &scheduler->wake, &queue->gpu,
                             error)) {
            break;
        }
    }
    return error->status;
}

void scheduler_free(struct scheduler *scheduler)
{
    for (int i = 0; i < GPU_QUEUES; i++) {
        gpu_queue_destroy(scheduler->queues[i].gpu);
    }
}

enum status scheduler_add(struct scheduler *scheduler, struct job *job)
{
    if ((job->has_suspects && suspects_check(scheduler->desc.quarantine, job)) ||
        job_allocate(job)) {
        return job->error->status;
    }
    job->error = NULL;
    ready_queue_add(&scheduler->ready, job, scheduler->is_in_turn ? scheduler->now : uv_hrtime());
    return STATUS_OK;
}

enum status scheduler_submit(struct scheduler *scheduler, struct error *error)
{
    scheduler->is_in_turn = false;
    while (scheduler->ready.changed && !error->status) {
        bool latency = latency_submit(scheduler, error);
        bool bulk = !error->status && bulk_submit(scheduler, error);
        scheduler->ready.changed = latency || bulk;
    }
    return error->status;
}

bool scheduler_is_idle(const struct scheduler *scheduler)
{
    return !scheduler->ready.job_count && !batches_in_flight(scheduler, GPU_LATENCY) &&
           !batches_in_flight(scheduler, GPU_BULK);
}

// What the latency and bulk queues have in common.
#include "server/schedule/private.h"

enum {
    // After this long, a latency job stops waiting for the bulk queue to leave its buffer, and
    // joins it.
    PATIENCE_NS = 5000000,
    // How long the loop polls after a submit. Sleeping costs some 30 us, which matters little to a
    // job that takes longer than this.
    POLL_NS = 1000000,
};

static bool shares_with_bulk_queue(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        if (use_resource(&job->arrays.uses.items[i])->bulk_uses) {
            return true;
        }
    }
    return false;
}

enum gpu_queue_kind batch_queue_for(const struct job *job, double cost_ns, uint64_t now)
{
    if (job->context->paused || (job->operations->may_start && !job->operations->may_start(job))) {
        return GPU_QUEUES;
    }
    if (job->bulk || cost_ns > LATENCY_JOB_NS) {
        return GPU_BULK;
    }
    if (job->context->bulk_jobs) {
        return GPU_QUEUES;
    }
    if (shares_with_bulk_queue(job)) {
        return now > job->admitted_at + PATIENCE_NS ? GPU_BULK : GPU_QUEUES;
    }
    return GPU_LATENCY;
}

void batch_start_job(struct scheduler *scheduler, struct job *job, struct link *served,
                     uint64_t now)
{
    ready_queue_take(&scheduler->ready, job, served, now);
    if (job->operations->started) {
        job->operations->started(job);
    }
}

enum status batch_open(struct scheduler *scheduler, enum gpu_queue_kind which, unsigned flags,
                       struct error *error)
{
    struct batch_queue *queue = &scheduler->queues[which];
    recorder_begin(&scheduler->recorder, queue->gpu,
                   &queue_batch(queue, queue->submitted + 1)->footprint);
    return gpu_queue_begin(queue->gpu, flags, error);
}

void batch_record(struct scheduler *scheduler, struct job *job, size_t end)
{
    while (job->commands_submitted < end) {
        recorder_add(&scheduler->recorder, &job->arrays.commands.items[job->commands_submitted++]);
    }
}

// The unfinished batches that must end before this one starts, as gpu_order has them. A bulk batch
// that does not overlap has the GPU's bulk work to itself, so that its time is its own.
static uint32_t predecessors(struct batch_queue *queue, const struct batch *batch)
{
    if (!batch->overlaps) {
        return GPU_FOLLOWS_ALL;
    }
    uint32_t follows = 0;
    for (uint64_t serial = queue->submitted; serial > queue->retired; serial--) {
        const struct batch *earlier = queue_batch(queue, serial);
        if ((earlier->job && !earlier->overlaps) ||
            footprints_conflict(&earlier->footprint, &batch->footprint)) {
            follows |= 1U << (queue->submitted - serial);
        }
    }
    return follows;
}

enum status batch_submit(struct scheduler *scheduler, enum gpu_queue_kind which,
                         struct error *error)
{
    struct batch_queue *queue = &scheduler->queues[which];
    struct batch *batch = queue_batch(queue, queue->submitted + 1);
    recorder_end(&scheduler->recorder);
    const struct gpu_order order = {
        .follows = predecessors(queue, batch),
        .other = which == GPU_BULK ? scheduler->queues[GPU_LATENCY].gpu : NULL,
        .may_borrow = which == GPU_LATENCY && !batches_in_flight(scheduler, GPU_BULK),
    };
    queue->submitted++;
    batch->submitted_at = uv_hrtime();
    batch->command_count = scheduler->recorder.command_count;
    batch->bundled_count = scheduler->recorder.bundled;
    scheduler->poll_until = batch->submitted_at + POLL_NS;
    return gpu_queue_submit(queue->gpu, order, error);
}

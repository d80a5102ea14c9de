// Fills the bulk queue: one job at a time, in parts, each of which is a batch.
#include <math.h>

#include "server/resource/kernel.h"
#include "server/schedule/estimate.h"
#include "server/schedule/private.h"
#include "server/schedule/split.h"
#include "server/schedule/suspects.h"

enum {
    // After a job this long, the GPU's wait for the next is too short to matter.
    LONG_JOB_NS = 10000000,
    // Enough for an upload, a kernel and a download of two jobs.
    OVERLAPPING_BATCHES = 6,
    // Timestamps cost a batch some 15 us, so known built-ins get them only in one job of so many.
    JOBS_PER_TIMING = 31,
};

_Static_assert((int)OVERLAPPING_BATCHES <= GPU_QUEUE_DEPTH, "each batch needs a command buffer");

// The estimates of the jobs whose last parts are in flight.
static double queued_ns(struct batch_queue *queue)
{
    double cost_ns = 0;
    for (uint64_t serial = queue->retired + 1; serial <= queue->submitted; serial++) {
        cost_ns += queue_batch(queue, serial)->cost_ns;
    }
    return cost_ns;
}

// A job that has been submitted can no longer expire or be cancelled, so none is put behind a long
// one.
static bool has_room(struct scheduler *scheduler)
{
    uint64_t in_flight = batches_in_flight(scheduler, GPU_BULK);
    if (!in_flight || scheduler->isolating) {
        return !in_flight;
    }
    bool is_short = queued_ns(&scheduler->queues[GPU_BULK]) < LONG_JOB_NS;
    if (scheduler->bulk_overlaps) {
        return in_flight < OVERLAPPING_BATCHES && is_short;
    }
    return scheduler->desc.device->info->has_second_queue && in_flight < BATCHES_IN_FLIGHT &&
           (scheduler->unfinished || is_short);
}

static struct job *choose_job(struct scheduler *scheduler, uint64_t now)
{
    struct job *chosen = NULL;
    list_for_each (struct context, context, &scheduler->ready.contexts, ready_link) {
        struct job *job = ready_queue_first(&scheduler->ready, context, now);
        if (job && (!chosen || fairness_precedes(&scheduler->fairness, context, chosen->context)) &&
            batch_queue_for(job, estimate_job(job, scheduler->estimate_epoch), now) == GPU_BULK) {
            chosen = job;
        }
    }
    return chosen;
}

// A job that computes for most of its time gains nothing beside another, and one that is to be
// measured must not have company.
static bool should_overlap(const struct scheduler *scheduler, const struct job *job)
{
    const struct gpu_info *device = scheduler->desc.device->info;
    return (device->overlaps || device->has_copy_engines) && !job->wants_time && !job->isolated &&
           !job->draws && scheduler->bulk_cost_ns < LONG_JOB_NS &&
           job->bus_ns * 8 > scheduler->bulk_cost_ns;
}

static struct job *start_job(struct scheduler *scheduler)
{
    uint64_t now = uv_hrtime();
    struct job *job = choose_job(scheduler, now);
    if (!job) {
        scheduler->has_passed_over = false;
        return NULL;
    }
    scheduler->bulk_cost_ns = estimate_job(job, scheduler->estimate_epoch);
    scheduler->bulk_jobs_started++;
    scheduler->bulk_draws = job->draws;
    scheduler->bulk_overlaps = should_overlap(scheduler, job);
    scheduler->isolating = job->isolated;
    fairness_start_bulk(&scheduler->fairness, job->context);
    batch_start_job(scheduler, job, &scheduler->ready.contexts, now);
    job->context->bulk_jobs++;
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        use_resource(&job->arrays.uses.items[i])->bulk_uses++;
    }
    return job;
}

// A CPU device compiles a kernel at its first dispatch, which must not count as the job's time. So
// new kernels are first launched with no groups, in a batch of their own.
static bool record_warm_up(struct scheduler *scheduler, struct job *job, size_t end)
{
    struct recorder *recorder = &scheduler->recorder;
    for (size_t i = job->commands_submitted; i < end && scheduler->desc.device->info->is_cpu; i++) {
        struct command *command = &job->arrays.commands.items[i];
        if (command->kernel && !command->kernel->warm) {
            command->kernel->warm = true;
            recorder->launches_nothing = true;
            recorder_add(recorder, command);
        }
    }
    return recorder->launches_nothing;
}

// Decides what the job's next part holds, and returns its gpu_batch_flags.
static unsigned plan_part(const struct scheduler *scheduler, struct batch *batch, struct job *job)
{
    const struct gpu_info *device = scheduler->desc.device->info;
    // Passing a job between engines takes time, which only other jobs can win back.
    bool by_engine = scheduler->bulk_overlaps && device->has_copy_engines &&
                     job->commands_submitted < job->arrays.commands.count &&
                     (scheduler->ready.job_count || batches_in_flight(scheduler, GPU_BULK));
    unsigned copies = by_engine ? split_engine(job, job->commands_submitted) : 0;
    batch->job = job;
    batch->first_command = job->commands_submitted;
    batch->end_command =
        split_part_end(job, by_engine, scheduler->is_contended && device->has_second_queue);
    batch->cost_ns = batch->end_command == job->arrays.commands.count ? scheduler->bulk_cost_ns : 0;
    batch->overlaps = scheduler->bulk_overlaps;
    batch->is_timed = !copies && (job->timed || isinf(scheduler->bulk_cost_ns) ||
                                  scheduler->bulk_jobs_started % JOBS_PER_TIMING == 0);
    return copies | (batch->is_timed ? GPU_TIMED : 0) | (job->draws ? GPU_DRAWS : 0);
}

bool bulk_submit(struct scheduler *scheduler, struct error *error)
{
    if (!(scheduler->unfinished || scheduler->has_passed_over) || !has_room(scheduler)) {
        return false;
    }
    struct job *job = scheduler->unfinished ? scheduler->unfinished : start_job(scheduler);
    scheduler->unfinished = job;
    if (!job || (job->isolated && batches_in_flight(scheduler, GPU_LATENCY) +
                                      batches_in_flight(scheduler, GPU_BULK))) {
        return false;
    }
    if (job->is_stopped) {
        job->commands_skipped += job->arrays.commands.count - job->commands_submitted;
        job->commands_submitted = job->arrays.commands.count; // an empty batch ends it in its turn
    }
    struct batch_queue *queue = &scheduler->queues[GPU_BULK];
    struct batch *batch = queue_batch(queue, queue->submitted + 1);
    if (batch_open(scheduler, GPU_BULK, plan_part(scheduler, batch, job), error)) {
        return false;
    }
    suspects_record(batch->record, job, batch->first_command, batch->end_command);
    batch->is_warm_up = record_warm_up(scheduler, job, batch->end_command);
    if (!batch->is_warm_up) {
        batch_record(scheduler, job, batch->end_command);
    }
    if (!batch->is_warm_up && batch->end_command == job->arrays.commands.count) {
        list_append(&batch->jobs, &job->link);
        scheduler->unfinished = NULL;
    }
    return !batch_submit(scheduler, GPU_BULK, error);
}

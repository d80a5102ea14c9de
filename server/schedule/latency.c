// Fills the latency queue: each batch takes the small jobs that are ready, from all contexts.
#include "server/schedule/estimate.h"
#include "server/schedule/private.h"
#include "server/schedule/suspects.h"

enum {
    BATCH_NS = 2000000,
    // A context's share of one batch, so that one with a deep queue cannot crowd the others out.
    JOBS_PER_TURN = 128,
    // The same for jobs with loops and with values that they have not run with before, which may
    // take far longer than their estimates.
    UNPROVEN_JOBS_PER_TURN = 8,
    // A job of several commands uses the bus in one direction at a time. If a batch's jobs spend
    // this long there on average, shorter batches side by side use it better. Others only lose by
    // that.
    OVERLAPPING_JOB_BUS_NS = 2000,
    OVERLAPPING_BATCH_BUS_NS = 200000,
    OVERLAPPING_BATCHES = 3,
};

_Static_assert((BATCH_NS + LATENCY_JOB_NS) / JOB_COMMAND_NS < RECORDER_COMMANDS,
               "a latency batch's cost bounds its commands");

// A batch while it is being gathered.
struct gathering {
    struct batch *batch;
    struct link served;
    double bus_ns;
    uint64_t now;
    bool uses_named;    // a job of this round does
    bool lacked_credit; // a job could have started, but for its owner's share
};

static bool has_room(struct scheduler *scheduler)
{
    struct batch_queue *queue = &scheduler->queues[GPU_LATENCY];
    const struct batch *last = queue_batch(queue, queue->submitted);
    uint64_t in_flight = batches_in_flight(scheduler, GPU_LATENCY);
    if (scheduler->isolating || (!scheduler->desc.device->info->has_second_queue &&
                                 batches_in_flight(scheduler, GPU_BULK))) {
        return false;
    }
    if (last->overlaps) {
        return in_flight < OVERLAPPING_BATCHES;
    }
    // A batch costs as much as a dozen jobs, so none is queued behind a larger one.
    return in_flight < BATCHES_IN_FLIGHT && scheduler->ready.job_count >= last->job_count;
}

static bool is_full(const struct gathering *gathering)
{
    const struct batch *batch = gathering->batch;
    return batch->cost_ns >= BATCH_NS ||
           (batch->overlaps && gathering->bus_ns >= OVERLAPPING_BATCH_BUS_NS);
}

static void add_job(struct scheduler *scheduler, struct gathering *gathering, struct job *job,
                    double cost_ns)
{
    struct batch *batch = gathering->batch;
    batch_start_job(scheduler, job, &gathering->served, gathering->now);
    list_append(&batch->jobs, &job->link);
    suspects_record(batch->record, job, 0, job->arrays.commands.count);
    batch_record(scheduler, job, job->arrays.commands.count);
    batch->job_count++;
    batch->looping_count += job->has_loops;
    batch->cost_ns += cost_ns;
    gathering->uses_named |= job->uses_named;
    gathering->bus_ns += job->arrays.commands.count > 1 ? job->bus_ns : 0;
    batch->overlaps = scheduler->desc.device->info->overlaps &&
                      gathering->bus_ns >= (double)batch->job_count * OVERLAPPING_JOB_BUS_NS;
}

static void gather_from(struct scheduler *scheduler, struct gathering *gathering,
                        struct context *context, struct error *error)
{
    double *credit_ns = fairness_credit(&scheduler->fairness, context);
    bool is_urgent = batches_in_flight(scheduler, GPU_BULK) && !scheduler->bulk_draws;
    for (int taken = 0; taken < JOBS_PER_TURN && !is_full(gathering);) {
        struct job *job = ready_queue_first(&scheduler->ready, context, gathering->now);
        if (!job) {
            return;
        }
        double cost_ns = estimate_job(job, scheduler->estimate_epoch);
        if (batch_queue_for(job, cost_ns, gathering->now) != GPU_LATENCY) {
            scheduler->has_passed_over = true;
            return;
        }
        if (*credit_ns <= 0) {
            gathering->lacked_credit = true;
            return;
        }
        if (!gathering->batch->job_count &&
            batch_open(scheduler, GPU_LATENCY, is_urgent ? GPU_URGENT : 0, error)) {
            return;
        }
        add_job(scheduler, gathering, job, cost_ns);
        *credit_ns -= cost_ns;
        taken += job->has_loops && !job->is_repeat ? JOBS_PER_TURN / UNPROVEN_JOBS_PER_TURN : 1;
    }
}

static void gather(struct scheduler *scheduler, struct gathering *gathering, struct error *error)
{
    gathering->lacked_credit = gathering->uses_named = false;
    fairness_begin_round(&scheduler->fairness, &scheduler->ready);
    list_for_each (struct context, context, &scheduler->ready.contexts, ready_link) {
        if (error->status) {
            break;
        }
        if (is_full(gathering)) {
            scheduler->has_passed_over = true;
            break;
        }
        gather_from(scheduler, gathering, context, error);
    }
}

// A chain of stages shares the submit of the job that feeds it. Says whether a job was added.
static bool add_followers(struct scheduler *scheduler, const struct gathering *gathering)
{
    size_t waiting = scheduler->ready.job_count;
    if (scheduler->desc.add_followers && gathering->uses_named && !is_full(gathering)) {
        scheduler->desc.add_followers(scheduler->desc.argument);
    }
    return scheduler->ready.job_count > waiting;
}

bool latency_submit(struct scheduler *scheduler, struct error *error)
{
    if (!scheduler->ready.job_count || !has_room(scheduler)) {
        return false;
    }
    struct batch_queue *queue = &scheduler->queues[GPU_LATENCY];
    struct batch *batch = queue_batch(queue, queue->submitted + 1);
    struct gathering gathering = {batch, .now = uv_hrtime()};
    list_init(&gathering.served);
    batch->cost_ns = 0;
    batch->overlaps = false;
    do {
        gather(scheduler, &gathering, error);
    } while (!error->status &&
             (batch->job_count ? add_followers(scheduler, &gathering) : gathering.lacked_credit));
    list_for_each (struct context, context, &gathering.served, ready_link) {
        list_append(&scheduler->ready.contexts, &context->ready_link);
    }
    return batch->job_count && !batch_submit(scheduler, GPU_LATENCY, error);
}

// The scheduler's first half: which jobs start, and in what batches. retire.c has the second.
#include "server/schedule/scheduler.h"

#include "server/base/arithmetic.h"
#include "server/resource/kernel.h"
#include "server/schedule/estimate.h"
#include "server/schedule/split.h"
#include "server/schedule/suspects.h"

enum {
    // A job that may take longer than this would hold up the small ones noticeably, and gains
    // little from sharing a submit.
    LATENCY_JOB_NS = 250000,
    LATENCY_BATCH_NS = 2000000,
    // After a job this long, the GPU's wait for the next is too short to matter.
    LONG_JOB_NS = 10000000,
    // With one batch running and one behind it the GPU never waits, and the rest grow into the
    // next.
    BATCHES_IN_FLIGHT = 2,
    // A client's share of one batch, so that one with a deep queue cannot crowd the others out.
    JOBS_PER_TURN = 128,
    // After this long, a latency job stops waiting for the bulk queue to leave its buffer, and
    // joins it.
    PATIENCE_NS = 5000000,
    // How long the loop polls after a submit. Sleeping costs some 30 us, which matters little to a
    // job that takes longer than this.
    POLL_NS = 1000000,
};

_Static_assert((int)BATCHES_IN_FLIGHT <= GPU_QUEUE_DEPTH, "each batch needs a command buffer");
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
    scheduler->intake_time = scheduler->intake_time ? scheduler->intake_time : uv_hrtime();
    ready_queue_add(&scheduler->ready, job, scheduler->intake_time);
    return STATUS_OK;
}

static uint64_t in_flight(const struct scheduler *scheduler, enum gpu_queue_kind which)
{
    return scheduler->queues[which].submitted - scheduler->queues[which].retired;
}

// A job that has been submitted can no longer expire or be cancelled, so none is put behind a long
// one.
static bool has_room(const struct scheduler *scheduler, enum gpu_queue_kind which)
{
    bool side_by_side = scheduler->desc.device->info->has_second_queue;
    uint64_t bulk = in_flight(scheduler, GPU_BULK);
    if (which == GPU_LATENCY) {
        // A batch costs as much as a dozen jobs, so none is queued behind a larger one.
        const struct batch_queue *queue = &scheduler->queues[GPU_LATENCY];
        return !scheduler->isolating && (side_by_side || !bulk) &&
               in_flight(scheduler, GPU_LATENCY) < BATCHES_IN_FLIGHT &&
               scheduler->ready.job_count >=
                   queue->batches[queue->submitted % GPU_QUEUE_DEPTH].job_count;
    }
    bool may_queue = side_by_side && !scheduler->isolating &&
                     (scheduler->unfinished || scheduler->bulk_cost_ns < LONG_JOB_NS);
    return bulk < (may_queue ? BATCHES_IN_FLIGHT : 1);
}

static bool shares_with_bulk_queue(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        if (use_resource(&job->arrays.uses.items[i])->bulk_uses) {
            return true;
        }
    }
    return false;
}

// The queue on which a client's next job may start now, or GPU_QUEUES if it must wait.
static enum gpu_queue_kind queue_for(const struct job *job, double cost, uint64_t now)
{
    if (job->context->paused || (job->operations->may_start && !job->operations->may_start(job))) {
        return GPU_QUEUES;
    }
    if (job->bulk || cost > LATENCY_JOB_NS) {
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

static void start_job(struct scheduler *scheduler, struct job *job, struct link *served,
                      uint64_t now)
{
    ready_queue_take(&scheduler->ready, job, served, now);
    if (job->operations->started) {
        job->operations->started(job);
    }
}

static enum status open_batch(struct scheduler *scheduler, enum gpu_queue_kind which,
                              unsigned flags, struct error *error)
{
    struct gpu_queue *queue = scheduler->queues[which].gpu;
    recorder_begin(&scheduler->recorder, queue);
    return gpu_queue_begin(queue, flags, error);
}

static void record_until(struct scheduler *scheduler, struct job *job, size_t end)
{
    while (job->commands_submitted < end) {
        recorder_add(&scheduler->recorder, &job->arrays.commands.items[job->commands_submitted++]);
    }
}

static enum status close_batch(struct scheduler *scheduler, enum gpu_queue_kind which,
                               struct error *error)
{
    struct batch_queue *queue = &scheduler->queues[which];
    const struct batch_queue *latency = &scheduler->queues[GPU_LATENCY];
    bool follows = which == GPU_BULK && latency->retired < latency->submitted;
    recorder_end(&scheduler->recorder);
    uint64_t now = uv_hrtime();
    struct batch *batch = queue_batch(queue, ++queue->submitted);
    batch->submitted_at = now;
    batch->command_count = scheduler->recorder.command_count;
    batch->bundled_count = scheduler->recorder.bundled;
    scheduler->poll_until = now + POLL_NS;
    return gpu_queue_submit(queue->gpu, follows ? latency->gpu : NULL, latency->submitted, error);
}

static unsigned latency_flags(const struct scheduler *scheduler)
{
    return in_flight(scheduler, GPU_BULK) && !scheduler->bulk_draws ? GPU_URGENT : 0;
}

// A latency batch while it is being gathered.
struct gathering {
    struct batch *batch;
    struct link served;
    double cost_ns;
    uint64_t now;
};

static void gather_from(struct scheduler *scheduler, struct gathering *gathering,
                        struct context *context, struct error *error)
{
    for (int taken = 0; taken < JOBS_PER_TURN && gathering->cost_ns < LATENCY_BATCH_NS; taken++) {
        struct job *job = ready_queue_first(&scheduler->ready, context, gathering->now);
        double cost = job ? estimate_job(job) : 0;
        if (job && queue_for(job, cost, gathering->now) != GPU_LATENCY) {
            scheduler->has_passed_over = true;
            return;
        }
        if (!job || (list_is_empty(&gathering->batch->jobs) &&
                     open_batch(scheduler, GPU_LATENCY, latency_flags(scheduler), error))) {
            return;
        }
        start_job(scheduler, job, &gathering->served, gathering->now);
        list_append(&gathering->batch->jobs, &job->link);
        gathering->batch->job_count++;
        suspects_record(gathering->batch->record, job, 0, job->arrays.commands.count);
        record_until(scheduler, job, job->arrays.commands.count);
        gathering->cost_ns += cost;
    }
}

_Static_assert((LATENCY_BATCH_NS + LATENCY_JOB_NS) / JOB_COMMAND_NS < RECORDER_COMMANDS,
               "a latency batch's cost bounds its commands");

// Returns whether there was anything to submit.
static bool submit_latency(struct scheduler *scheduler, struct error *error)
{
    struct batch_queue *queue = &scheduler->queues[GPU_LATENCY];
    struct gathering gathering = {queue_batch(queue, queue->submitted + 1), .now = uv_hrtime()};
    list_init(&gathering.served);
    list_for_each (struct context, context, &scheduler->ready.contexts, ready_link) {
        if (error->status || gathering.cost_ns >= LATENCY_BATCH_NS) {
            break;
        }
        gather_from(scheduler, &gathering, context, error);
    }
    list_for_each (struct context, context, &gathering.served, ready_link) {
        list_append(&scheduler->ready.contexts, &context->ready_link);
    }
    return !list_is_empty(&gathering.batch->jobs) && !close_batch(scheduler, GPU_LATENCY, error);
}

static struct job *start_bulk_job(struct scheduler *scheduler)
{
    if (!scheduler->has_passed_over) {
        return NULL;
    }
    uint64_t now = uv_hrtime();
    list_for_each (struct context, context, &scheduler->ready.contexts, ready_link) {
        struct job *job = ready_queue_first(&scheduler->ready, context, now);
        double cost = job ? estimate_job(job) : 0;
        if (job && queue_for(job, cost, now) == GPU_BULK) {
            scheduler->bulk_cost_ns = cost;
            scheduler->bulk_draws = job->draws;
            scheduler->isolating = job->isolated;
            start_job(scheduler, job, &scheduler->ready.contexts, now);
            context->bulk_jobs++;
            for (size_t i = 0; i < job->arrays.uses.count; i++) {
                use_resource(&job->arrays.uses.items[i])->bulk_uses++;
            }
            return job;
        }
    }
    scheduler->has_passed_over = false;
    return NULL;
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

static bool submit_bulk(struct scheduler *scheduler, struct error *error)
{
    struct job *job = scheduler->unfinished ? scheduler->unfinished : start_bulk_job(scheduler);
    scheduler->unfinished = job;
    if (!job ||
        (job->isolated && in_flight(scheduler, GPU_LATENCY) + in_flight(scheduler, GPU_BULK)) ||
        open_batch(scheduler, GPU_BULK, (job->timed ? GPU_TIMED : 0) | (job->draws ? GPU_DRAWS : 0),
                   error)) {
        return false;
    }
    struct batch_queue *queue = &scheduler->queues[GPU_BULK];
    struct batch *batch = queue_batch(queue, queue->submitted + 1);
    batch->job = job;
    batch->first_command = job->commands_submitted;
    batch->end_command = split_part_end(job, scheduler->is_contended &&
                                                 scheduler->desc.device->info->has_second_queue);
    suspects_record(batch->record, job, batch->first_command, batch->end_command);
    batch->is_warm_up = record_warm_up(scheduler, job, batch->end_command);
    if (batch->is_warm_up) {
        return !close_batch(scheduler, GPU_BULK, error);
    }
    record_until(scheduler, job, batch->end_command);
    if (batch->end_command == job->arrays.commands.count) {
        list_append(&batch->jobs, &job->link);
        scheduler->unfinished = NULL;
    }
    return !close_batch(scheduler, GPU_BULK, error);
}

enum status scheduler_submit(struct scheduler *scheduler, struct error *error)
{
    scheduler->intake_time = 0;
    while (scheduler->ready.changed && !error->status) {
        bool latency = has_room(scheduler, GPU_LATENCY) && submit_latency(scheduler, error);
        bool bulk = has_room(scheduler, GPU_BULK) && submit_bulk(scheduler, error);
        scheduler->ready.changed = latency || bulk;
    }
    return error->status;
}

bool scheduler_is_idle(const struct scheduler *scheduler)
{
    return !scheduler->ready.job_count && !in_flight(scheduler, GPU_LATENCY) &&
           !in_flight(scheduler, GPU_BULK);
}

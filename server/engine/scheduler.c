// The scheduler's first half: which jobs start, and in what batches. retire.c has the second.
#include "server/engine/scheduler.h"

#include "server/arithmetic.h"
#include "server/engine/blame.h"
#include "server/engine/estimate.h"
#include "server/engine/kernel.h"
#include "server/engine/part.h"
#include "server/engine/waiting.h"
#include "server/named/durable.h"

enum {
    // A job that may take longer than this would hold up the quick ones noticeably, and gains
    // little from sharing a submit.
    QUICK_JOB_NS = 250000,
    QUICK_BATCH_NS = 2000000,
    // After a job this long, the GPU's wait for the next is too short to matter.
    LONG_JOB_NS = 10000000,
    // With one batch running and one behind it the GPU never waits, and the rest grow into the
    // next.
    BATCHES_IN_FLIGHT = 2,
    // A client's share of one batch, so that one with a deep queue cannot crowd the others out.
    JOBS_PER_TURN = 128,
    // After this long, a quick job stops waiting for the slow lane to leave its buffer, and joins
    // it.
    PATIENCE_NS = 5000000,
    // How long the loop polls after a submit. Sleeping costs some 30 us, which matters little to a
    // job that takes longer than this.
    POLL_NS = 1000000,
};

_Static_assert((int)BATCHES_IN_FLIGHT <= GPU_QUEUE_DEPTH, "each batch needs a command buffer");
_Static_assert(LEDGER_BATCHES >= GPU_LANES * GPU_QUEUE_DEPTH, "each batch needs a note");

static void wake_loop(void *wake)
{
    uv_async_send(wake);
}

enum status scheduler_init(struct scheduler *scheduler, struct engine *engine, struct error *error)
{
    scheduler->engine = engine;
    scheduler->recorder.engine = engine;
    scheduler->next_expiry = UINT64_MAX;
    list_init(&scheduler->ready);
    uv_timer_init(&engine->loop, &scheduler->deadline);
    if (uv_async_init(&engine->loop, &scheduler->wake, NULL) != 0) {
        return error_set(error, STATUS_SYSTEM, "cannot start the scheduler");
    }
    for (int i = 0; i < GPU_LANES; i++) {
        struct lane *lane = &scheduler->lanes[i];
        for (int j = 0; j < GPU_QUEUE_DEPTH; j++) {
            list_init(&lane->batches[j].jobs);
            lane->batches[j].note = &engine->start->ledger->on_gpu[i * GPU_QUEUE_DEPTH + j];
        }
        if (gpu_queue_create(engine->gpu, i, wake_loop, &scheduler->wake, &lane->queue, error)) {
            break;
        }
    }
    return error->status;
}

void scheduler_free(struct scheduler *scheduler)
{
    for (int i = 0; i < GPU_LANES; i++) {
        gpu_queue_destroy(scheduler->lanes[i].queue);
    }
}

static uint64_t in_flight(const struct scheduler *scheduler, enum gpu_lane which)
{
    return scheduler->lanes[which].submitted - scheduler->lanes[which].retired;
}

// A job that has been submitted can no longer expire or be cancelled, so none is put behind a long
// one.
static bool has_room(const struct scheduler *scheduler, enum gpu_lane which)
{
    bool side_by_side = scheduler->engine->device->has_second_queue;
    uint64_t slow = in_flight(scheduler, GPU_SLOW);
    if (which == GPU_QUICK) {
        // A batch costs as much as a dozen jobs, so none is queued behind a larger one.
        const struct lane *lane = &scheduler->lanes[GPU_QUICK];
        return !scheduler->isolating && (side_by_side || !slow) &&
               in_flight(scheduler, GPU_QUICK) < BATCHES_IN_FLIGHT &&
               scheduler->waiting_count >=
                   lane->batches[lane->submitted % GPU_QUEUE_DEPTH].job_count;
    }
    bool may_queue = side_by_side && !scheduler->isolating &&
                     (scheduler->unfinished || scheduler->slow_cost_ns < LONG_JOB_NS);
    return slow < (may_queue ? BATCHES_IN_FLIGHT : 1);
}

static bool shares_with_slow_lane(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        if (job->arrays.uses.items[i].range.buffer->slow_uses) {
            return true;
        }
    }
    return false;
}

// The lane on which a client's next job may start now, or GPU_LANES if it must wait.
static enum gpu_lane lane_for(const struct job *job, double cost, uint64_t now)
{
    if (durable_must_wait(job)) {
        return GPU_LANES;
    }
    if (job->slow || cost > QUICK_JOB_NS) {
        return GPU_SLOW;
    }
    if (job->client->slow_jobs) {
        return GPU_LANES;
    }
    if (shares_with_slow_lane(job)) {
        return now > job->admitted_at + PATIENCE_NS ? GPU_SLOW : GPU_LANES;
    }
    return GPU_QUICK;
}

static void start_job(struct job *job, struct link *served, uint64_t now)
{
    waiting_take(job, served, now);
    if (job->arrays.saves.count) {
        durable_start(job);
    }
}

static enum status open_batch(struct scheduler *scheduler, enum gpu_lane which, unsigned flags,
                              struct error *error)
{
    struct gpu_queue *queue = scheduler->lanes[which].queue;
    recorder_begin(&scheduler->recorder, queue);
    return gpu_queue_begin(queue, flags, error);
}

static void record_until(struct scheduler *scheduler, struct job *job, size_t end)
{
    while (job->commands_submitted < end) {
        recorder_add(&scheduler->recorder, &job->arrays.commands.items[job->commands_submitted++]);
    }
}

static enum status close_batch(struct scheduler *scheduler, enum gpu_lane which,
                               struct error *error)
{
    struct lane *lane = &scheduler->lanes[which];
    const struct lane *quick = &scheduler->lanes[GPU_QUICK];
    bool follows = which == GPU_SLOW && quick->retired < quick->submitted;
    recorder_end(&scheduler->recorder);
    uint64_t now = uv_hrtime();
    struct batch *batch = lane_batch(lane, ++lane->submitted);
    batch->submitted_at = now;
    batch->command_count = scheduler->recorder.command_count;
    batch->bundled_count = scheduler->recorder.bundled;
    scheduler->poll_until = now + POLL_NS;
    return gpu_queue_submit(lane->queue, follows ? quick->queue : NULL, quick->submitted, error);
}

static unsigned quick_flags(const struct scheduler *scheduler)
{
    return in_flight(scheduler, GPU_SLOW) && !scheduler->slow_draws ? GPU_URGENT : 0;
}

// A quick batch while it is being gathered.
struct gathering {
    struct batch *batch;
    struct link served;
    double cost_ns;
    uint64_t now;
};

static void gather_from(struct scheduler *scheduler, struct gathering *gathering,
                        struct client *client, struct error *error)
{
    for (int taken = 0; taken < JOBS_PER_TURN && gathering->cost_ns < QUICK_BATCH_NS; taken++) {
        struct job *job = waiting_first(client, gathering->now);
        double cost = job ? estimate_job(job) : 0;
        if (job && lane_for(job, cost, gathering->now) != GPU_QUICK) {
            scheduler->has_passed_over = true;
            return;
        }
        if (!job || (list_is_empty(&gathering->batch->jobs) &&
                     open_batch(scheduler, GPU_QUICK, quick_flags(scheduler), error))) {
            return;
        }
        start_job(job, &gathering->served, gathering->now);
        list_append(&gathering->batch->jobs, &job->link);
        gathering->batch->job_count++;
        blame_note(gathering->batch->note, job, 0, job->arrays.commands.count);
        record_until(scheduler, job, job->arrays.commands.count);
        gathering->cost_ns += cost;
    }
}

_Static_assert((QUICK_BATCH_NS + QUICK_JOB_NS) / JOB_COMMAND_NS < RECORDER_COMMANDS,
               "a quick batch's cost bounds its commands");

// Returns whether there was anything to submit.
static bool submit_quick(struct scheduler *scheduler, struct error *error)
{
    struct lane *lane = &scheduler->lanes[GPU_QUICK];
    struct gathering gathering = {lane_batch(lane, lane->submitted + 1), .now = uv_hrtime()};
    list_init(&gathering.served);
    list_for_each (struct client, client, &scheduler->ready, ready_link) {
        if (error->status || gathering.cost_ns >= QUICK_BATCH_NS) {
            break;
        }
        gather_from(scheduler, &gathering, client, error);
    }
    list_for_each (struct client, client, &gathering.served, ready_link) {
        list_append(&scheduler->ready, &client->ready_link);
    }
    return !list_is_empty(&gathering.batch->jobs) && !close_batch(scheduler, GPU_QUICK, error);
}

static struct job *start_slow_job(struct scheduler *scheduler)
{
    if (!scheduler->has_passed_over) {
        return NULL;
    }
    uint64_t now = uv_hrtime();
    list_for_each (struct client, client, &scheduler->ready, ready_link) {
        struct job *job = waiting_first(client, now);
        double cost = job ? estimate_job(job) : 0;
        if (job && lane_for(job, cost, now) == GPU_SLOW) {
            scheduler->slow_cost_ns = cost;
            scheduler->slow_draws = job->draws;
            scheduler->isolating = job->isolated;
            start_job(job, &scheduler->ready, now);
            client->slow_jobs++;
            for (size_t i = 0; i < job->arrays.uses.count; i++) {
                job->arrays.uses.items[i].range.buffer->slow_uses++;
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
    for (size_t i = job->commands_submitted; i < end && scheduler->engine->device->is_cpu; i++) {
        struct command *command = &job->arrays.commands.items[i];
        if (command->kernel && !command->kernel->warm) {
            command->kernel->warm = true;
            recorder->launches_nothing = true;
            recorder_add(recorder, command);
        }
    }
    return recorder->launches_nothing;
}

static bool submit_slow(struct scheduler *scheduler, struct error *error)
{
    struct job *job = scheduler->unfinished ? scheduler->unfinished : start_slow_job(scheduler);
    scheduler->unfinished = job;
    if (!job ||
        (job->isolated && in_flight(scheduler, GPU_QUICK) + in_flight(scheduler, GPU_SLOW)) ||
        open_batch(scheduler, GPU_SLOW, (job->timed ? GPU_TIMED : 0) | (job->draws ? GPU_DRAWS : 0),
                   error)) {
        return false;
    }
    struct lane *lane = &scheduler->lanes[GPU_SLOW];
    struct batch *batch = lane_batch(lane, lane->submitted + 1);
    batch->job = job;
    batch->first_command = job->commands_submitted;
    batch->end_command = part_end(job);
    blame_note(batch->note, job, batch->first_command, batch->end_command);
    batch->is_warm_up = record_warm_up(scheduler, job, batch->end_command);
    if (batch->is_warm_up) {
        return !close_batch(scheduler, GPU_SLOW, error);
    }
    record_until(scheduler, job, batch->end_command);
    if (batch->end_command == job->arrays.commands.count) {
        list_append(&batch->jobs, &job->link);
        scheduler->unfinished = NULL;
    }
    return !close_batch(scheduler, GPU_SLOW, error);
}

enum status scheduler_submit(struct scheduler *scheduler, struct error *error)
{
    scheduler->intake_time = 0;
    while (scheduler->changed && !error->status) {
        bool quick = has_room(scheduler, GPU_QUICK) && submit_quick(scheduler, error);
        bool slow = has_room(scheduler, GPU_SLOW) && submit_slow(scheduler, error);
        scheduler->changed = quick || slow;
    }
    return error->status;
}

bool scheduler_is_idle(const struct scheduler *scheduler)
{
    return list_is_empty(&scheduler->ready) && !in_flight(scheduler, GPU_QUICK) &&
           !in_flight(scheduler, GPU_SLOW);
}

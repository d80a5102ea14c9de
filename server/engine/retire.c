// The scheduler's second half: waiting for batches, and ending their jobs, well or badly.
#include "server/arithmetic.h"
#include "server/engine/blame.h"
#include "server/engine/delivery.h"
#include "server/engine/estimate.h"
#include "server/engine/scheduler.h"
#include "server/engine/waiting.h"
#include "server/named/durable.h"

enum {
    // How long the loop stays awake after a batch, for the request that its results will bring.
    LINGER_NS = 200000,
    // A quick batch that takes this long has a kernel in it that is quick no longer.
    SURPRISE_NS = 20000000,
};

// What a CPU device gets beyond the time limit, to compile a job's kernels.
#define WARM_UP_NS UINT64_C(60000000000)

static struct batch *running_batch(struct lane *lane)
{
    return lane->retired < lane->submitted ? lane_batch(lane, lane->retired + 1) : NULL;
}

static uint64_t running_since(const struct lane *lane, const struct batch *batch)
{
    return larger(lane->free_since, batch->submitted_at);
}

static void retire_quick(struct batch *batch, uint64_t nanoseconds)
{
    list_for_each (struct job, job, &batch->jobs, link) {
        if (nanoseconds > SURPRISE_NS) {
            estimate_forget(job);
        }
        job->gpu_ns = nanoseconds;
        job->client->gpu_ns += nanoseconds / batch->job_count;
        delivery_progress(job, SIZE_MAX);
    }
}

static void retire_slow(struct batch *batch, uint64_t nanoseconds)
{
    struct job *job = batch->job;
    estimate_learn(job, batch->first_command, batch->end_command, nanoseconds);
    job->gpu_ns += nanoseconds;
    job->client->gpu_ns += nanoseconds;
    delivery_progress(job, batch->end_command);
    if (!list_is_empty(&batch->jobs)) {
        if (job->isolated) {
            job->client->engine->scheduler.isolating = false;
            blame_relent(job);
        }
        job->client->slow_jobs--;
        for (size_t i = 0; i < job->arrays.uses.count; i++) {
            job->arrays.uses.items[i].range.buffer->slow_uses--;
        }
    }
}

static void retire_batch(struct scheduler *scheduler, enum gpu_lane which, uint64_t now)
{
    struct lane *lane = &scheduler->lanes[which];
    struct batch *batch = lane_batch(lane, ++lane->retired);
    uint64_t elapsed = now - running_since(lane, batch);
    recorder_learn(&scheduler->recorder, batch->bundled_count, batch->command_count,
                   lane->busy_at - smaller(lane->busy_at, running_since(lane, batch)));
    if (which == GPU_QUICK) {
        retire_quick(batch, elapsed);
    } else if (!batch->is_warm_up) {
        retire_slow(batch, batch->job->timed ? gpu_queue_duration_ns(lane->queue, lane->retired)
                                             : elapsed);
    }
    list_for_each (struct job, job, &batch->jobs, link) {
        if (job->arrays.saves.count) {
            durable_finish(job);
        } else {
            delivery_complete(job, NULL);
        }
    }
    batch->job_count = 0;
    blame_erase(batch->note);
    scheduler->batches_finished++;
    scheduler->changed = true;
    scheduler->poll_until = scheduler_is_idle(scheduler)
                                ? now + LINGER_NS
                                : larger(scheduler->poll_until, now + LINGER_NS);
    for (enum gpu_lane i = 0; i < GPU_LANES; i++) {
        if (i == which || !scheduler->engine->device->has_second_queue) {
            scheduler->lanes[i].free_since = now;
        }
    }
}

// The lane whose running batch will be first to pass the time limit, and when; or NULL.
static struct lane *most_urgent(struct scheduler *scheduler, uint64_t *deadline)
{
    uint64_t limit = (uint64_t)(scheduler->engine->start->settings->job_timeout * 1e9);
    struct lane *urgent = NULL;
    *deadline = UINT64_MAX;
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + GPU_LANES; lane++) {
        const struct batch *batch = running_batch(lane);
        if (!batch) {
            continue;
        }
        uint64_t spent = batch->job ? smaller(batch->job->gpu_ns, limit) : 0;
        uint64_t due =
            running_since(lane, batch) + limit - spent + (batch->is_warm_up ? WARM_UP_NS : 0);
        // On one queue two batches can be due at once. The earlier one is running.
        if (due < *deadline || (urgent && due == *deadline &&
                                batch->submitted_at < running_batch(urgent)->submitted_at)) {
            *deadline = due;
            urgent = lane;
        }
    }
    return urgent;
}

enum status scheduler_retire(struct scheduler *scheduler, struct error *error)
{
    // The slow lane is read first and retired last. A slow batch follows the quick ones before it,
    // so a client's jobs then complete in order.
    uint64_t reached[GPU_LANES] = {0};
    for (int i = GPU_SLOW; i >= GPU_QUICK; i--) {
        struct lane *lane = &scheduler->lanes[i];
        if (running_batch(lane) && gpu_queue_poll(lane->queue, &reached[i], error)) {
            return error->status;
        }
    }
    uint64_t now = uv_hrtime();
    for (int i = GPU_QUICK; i <= GPU_SLOW; i++) {
        while (scheduler->lanes[i].retired < reached[i]) {
            retire_batch(scheduler, i, now);
        }
        scheduler->lanes[i].busy_at = now;
    }
    waiting_expire(scheduler, now);
    uint64_t deadline;
    if (most_urgent(scheduler, &deadline) && now >= deadline) {
        return error_set(error, STATUS_TIMED_OUT,
                         "a job ran past the time limit of %g s (kilnd --job-timeout)",
                         scheduler->engine->start->settings->job_timeout);
    }
    return STATUS_OK;
}

// Waking the loop is enough: its turn looks at the clock.
static void on_deadline(uv_timer_t *timer)
{
    (void)timer;
}

bool scheduler_rest(struct scheduler *scheduler)
{
    uint64_t now = uv_hrtime();
    if (now < scheduler->poll_until && scheduler->engine->polls) {
        return false;
    }
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + GPU_LANES; lane++) {
        if (running_batch(lane)) {
            gpu_queue_watch(lane->queue, lane->retired + 1);
        }
    }
    uint64_t deadline;
    most_urgent(scheduler, &deadline);
    deadline =
        smaller(deadline, list_is_empty(&scheduler->ready) ? UINT64_MAX : scheduler->next_expiry);
    if (deadline != UINT64_MAX) {
        uint64_t milliseconds = (deadline - smaller(now, deadline)) / 1000000 + 1;
        uv_timer_start(&scheduler->deadline, on_deadline, milliseconds, 0);
    } else {
        uv_timer_stop(&scheduler->deadline);
    }
    return true;
}

// NULL if the batch has none, or several.
static struct job *only_job(const struct batch *batch)
{
    return batch->job_count == 1 ? list_first(&batch->jobs, struct job, link) : batch->job;
}

// A batch that is overdue is at fault, whatever else is on the GPU.
static struct job *overdue_job(struct scheduler *scheduler)
{
    uint64_t deadline;
    const struct batch *batch = running_batch(most_urgent(scheduler, &deadline));
    blame_single_out(scheduler->engine->start->ledger, *batch->note);
    return only_job(batch);
}

// For any other failure, only a job that had the whole GPU to itself is.
static struct job *lone_job(struct scheduler *scheduler)
{
    struct job *lone = NULL;
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + GPU_LANES; lane++) {
        for (uint64_t serial = lane->retired + 1; serial <= lane->submitted; serial++) {
            struct job *job = only_job(lane_batch(lane, serial));
            if (!job || (lone && job != lone)) {
                return NULL;
            }
            lone = job;
        }
    }
    return lone;
}

void scheduler_abandon(struct scheduler *scheduler, const struct error *cause)
{
    scheduler->engine->start->ledger->engine_faulted = true;
    bool is_overdue = cause->status == STATUS_TIMED_OUT;
    struct job *culprit = is_overdue ? overdue_job(scheduler) : lone_job(scheduler);
    if (culprit) {
        struct error fault = {0};
        error_set(&fault, STATUS_FAULTED, "this job was alone on the GPU when %s", cause->message);
        delivery_report(culprit, is_overdue ? cause : &fault);
    }
    struct error unknown = {0};
    error_set(&unknown, STATUS_OUTCOME_UNKNOWN,
              "the engine had to restart while this job was on the GPU: %s", cause->message);
    if (scheduler->unfinished) {
        list_append(&scheduler->lanes[GPU_SLOW].batches[0].jobs, &scheduler->unfinished->link);
    }
    // The jobs are not let go of, since the GPU may still be using their memory.
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + GPU_LANES; lane++) {
        for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
            list_for_each (struct job, job, &lane->batches[i].jobs, link) {
                if (job != culprit) {
                    delivery_report(job, &unknown);
                }
            }
        }
    }
    list_for_each (struct client, client, &scheduler->ready, ready_link) {
        waiting_drop(client);
    }
}

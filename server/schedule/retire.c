// Waits for batches, and ends their jobs, well or badly.
#include "server/base/arithmetic.h"
#include "server/debug/report.h"
#include "server/job/loop_checks.h"
#include "server/schedule/estimate.h"
#include "server/schedule/scheduler.h"
#include "server/schedule/suspects.h"
#include "server/schedule/time_limit.h"

enum {
    // How long the loop stays awake after a batch, for the request that its results will bring.
    LINGER_NS = 200000,
    // A latency batch that takes this long has a kernel in it that has become slow.
    SURPRISE_NS = 20000000,
    // No driver kills a job that has taken less than this. The shortest default is Intel's 640 ms.
    KILLABLE_NS = 250000000,
};

static void report_progress(struct job *job, size_t commands)
{
    if (job->operations->progress && !job->is_stopped) {
        job->operations->progress(job, commands);
    }
}

static void retire_latency(struct scheduler *scheduler, struct batch *batch, uint64_t nanoseconds)
{
    list_for_each (struct job, job, &batch->jobs, link) {
        if (nanoseconds > SURPRISE_NS || job->is_stopped) {
            estimate_forget(job);
            scheduler->estimate_epoch++;
        }
        job->gpu_ns = nanoseconds;
        context_add_time(job->context, nanoseconds / batch->job_count);
        report_progress(job, SIZE_MAX);
    }
}

static void retire_bulk(struct scheduler *scheduler, struct batch *batch, uint64_t nanoseconds)
{
    struct job *job = batch->job;
    if (job->is_stopped) {
        estimate_forget(job);
        scheduler->estimate_epoch++;
    } else if (batch->is_timed) {
        estimate_learn(job, batch->first_command, batch->end_command, nanoseconds);
        scheduler->estimate_epoch++;
    }
    report_add_time(job, batch->first_command, nanoseconds);
    job->gpu_ns += nanoseconds;
    context_add_time(job->context, nanoseconds);
    report_progress(job, batch->end_command);
    if (!list_is_empty(&batch->jobs)) {
        if (job->isolated) {
            scheduler->isolating = false;
            suspects_count_run(scheduler->desc.quarantine, job);
        }
        job->context->bulk_jobs--;
        for (size_t i = 0; i < job->arrays.uses.count; i++) {
            use_resource(&job->arrays.uses.items[i])->bulk_uses--;
        }
    }
}

static void complete(const struct scheduler *scheduler, struct job *job)
{
    if (!job->is_stopped) {
        job->operations->complete(job, NULL);
        return;
    }
    struct error failure = {0};
    loop_checks_explain(job, scheduler->desc.limits->job_timeout, &failure);
    job->operations->complete(job, &failure);
}

static void retire_batch(struct scheduler *scheduler, enum gpu_queue_kind which, uint64_t now)
{
    struct batch_queue *queue = &scheduler->queues[which];
    struct batch *batch = queue_batch(queue, ++queue->retired);
    uint64_t elapsed = now - queue_running_since(queue, batch);
    recorder_learn(&scheduler->recorder, batch->bundled_count, batch->command_count,
                   queue->busy_at - smaller(queue->busy_at, queue_running_since(queue, batch)));
    time_limit_end_batch(scheduler, batch, now);
    if (which == GPU_LATENCY) {
        retire_latency(scheduler, batch, elapsed);
    } else if (!batch->is_warm_up) {
        fairness_charge_bulk(&scheduler->fairness, batch->job->context, elapsed);
        retire_bulk(scheduler, batch,
                    batch->is_timed ? gpu_queue_duration_ns(queue->gpu, queue->retired) : elapsed);
    }
    list_for_each (struct job, job, &batch->jobs, link) {
        list_remove(&job->link);
        complete(scheduler, job);
    }
    batch->job_count = 0;
    batch->looping_count = 0;
    batch_record_clear(batch->record);
    scheduler->batches_finished++;
    scheduler->ready.changed = true;
    scheduler->poll_until = scheduler_is_idle(scheduler)
                                ? now + LINGER_NS
                                : larger(scheduler->poll_until, now + LINGER_NS);
    for (enum gpu_queue_kind i = 0; i < GPU_QUEUES; i++) {
        if (i == which || !scheduler->desc.device->info->has_second_queue) {
            scheduler->queues[i].free_since = now;
        }
    }
}

// A batch that the driver has killed ends like any other, so a long one's end is not taken on
// trust.
static enum status confirm_ends(const struct batch_queue *queue, uint64_t reached, uint64_t now,
                                struct error *error)
{
    for (uint64_t serial = queue->retired + 1; serial <= reached && !error->status; serial++) {
        if (now - queue->batches[serial % GPU_QUEUE_DEPTH].submitted_at >= KILLABLE_NS) {
            gpu_queue_confirm(queue->gpu, serial, error);
        }
    }
    return error->status;
}

enum status scheduler_retire(struct scheduler *scheduler, struct error *error)
{
    // The bulk queue is read first and retired last. A bulk batch follows the latency ones before
    // it, so a context's jobs then complete in order.
    uint64_t reached[GPU_QUEUES] = {0};
    for (int i = GPU_BULK; i >= GPU_LATENCY; i--) {
        struct batch_queue *queue = &scheduler->queues[i];
        if (queue_running_batch(queue) && gpu_queue_poll(queue->gpu, &reached[i], error)) {
            return error->status;
        }
    }
    uint64_t now = scheduler->now = uv_hrtime();
    scheduler->is_in_turn = true;
    for (int i = GPU_LATENCY; i <= GPU_BULK; i++) {
        if (confirm_ends(&scheduler->queues[i], reached[i], now, error)) {
            return error->status;
        }
    }
    for (int i = GPU_LATENCY; i <= GPU_BULK; i++) {
        while (scheduler->queues[i].retired < reached[i]) {
            retire_batch(scheduler, i, now);
        }
        scheduler->queues[i].busy_at = now;
    }
    ready_queue_expire(&scheduler->ready, now);
    return time_limit_enforce(scheduler, now, error);
}

// Waking the loop is enough: its turn looks at the clock.
static void on_deadline(uv_timer_t *timer)
{
    (void)timer;
}

bool scheduler_rest(struct scheduler *scheduler)
{
    uint64_t now = uv_hrtime();
    if (now < scheduler->poll_until && scheduler->desc.polls) {
        return false;
    }
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        if (queue_running_batch(queue)) {
            gpu_queue_watch(queue->gpu, queue->retired + 1);
        }
    }
    uint64_t deadline =
        smaller(time_limit_next_look(scheduler),
                scheduler->ready.job_count ? scheduler->ready.next_expiry : UINT64_MAX);
    if (deadline != UINT64_MAX) {
        uint64_t milliseconds = (deadline - smaller(now, deadline)) / 1000000 + 1;
        uv_timer_start(&scheduler->deadline, on_deadline, milliseconds, 0);
    } else {
        uv_timer_stop(&scheduler->deadline);
    }
    return true;
}

// A batch that is overdue is at fault, whatever else is on the GPU.
static struct job *overdue_job(struct scheduler *scheduler)
{
    const struct batch *batch = time_limit_most_urgent(scheduler);
    quarantine_single_out(scheduler->desc.quarantine, *batch->record);
    return batch_only_job(batch);
}

// For any other failure, only a job that had the whole GPU to itself is.
static struct job *lone_job(struct scheduler *scheduler)
{
    struct job *lone = NULL;
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        for (uint64_t serial = queue->retired + 1; serial <= queue->submitted; serial++) {
            struct job *job = batch_only_job(queue_batch(queue, serial));
            if (!job || (lone && job != lone)) {
                return NULL;
            }
            lone = job;
        }
    }
    return lone;
}

static void abandon(struct job *job, const struct error *failure)
{
    if (job->operations->abandon) {
        job->operations->abandon(job, failure);
    }
}

void scheduler_abandon(struct scheduler *scheduler, const struct error *cause)
{
    scheduler->desc.quarantine->engine_faulted = true;
    bool is_overdue = cause->status == STATUS_TIMED_OUT;
    struct job *culprit = is_overdue ? overdue_job(scheduler) : lone_job(scheduler);
    if (culprit) {
        struct error fault = {0};
        error_set(&fault, STATUS_FAULTED, "this job was alone on the GPU when %s", cause->message);
        abandon(culprit, is_overdue ? cause : &fault);
    }
    struct error unknown = {0};
    error_set(&unknown, STATUS_OUTCOME_UNKNOWN,
              "the engine had to restart while this job was on the GPU: %s", cause->message);
    if (scheduler->unfinished) {
        list_append(&scheduler->queues[GPU_BULK].batches[0].jobs, &scheduler->unfinished->link);
    }
    // The jobs are not let go of, since the GPU may still be using their memory.
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        for (int i = 0; i < GPU_QUEUE_DEPTH; i++) {
            list_for_each (struct job, job, &queue->batches[i].jobs, link) {
                if (job != culprit) {
                    abandon(job, &unknown);
                }
            }
        }
    }
    ready_queue_drop(&scheduler->ready, NULL);
}

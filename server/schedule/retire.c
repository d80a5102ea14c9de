// Waits for batches, and ends their jobs, well or badly.
#include "server/base/arithmetic.h"
#include "server/schedule/estimate.h"
#include "server/schedule/scheduler.h"
#include "server/schedule/suspects.h"

enum {
    // How long the loop stays awake after a batch, for the request that its results will bring.
    LINGER_NS = 200000,
    // A latency batch that takes this long has a kernel in it that has become slow.
    SURPRISE_NS = 20000000,
};

// What a CPU device gets beyond the time limit, to compile a job's kernels.
#define WARM_UP_NS UINT64_C(60000000000)

static struct batch *running_batch(struct batch_queue *queue)
{
    return queue->retired < queue->submitted ? queue_batch(queue, queue->retired + 1) : NULL;
}

static uint64_t running_since(const struct batch_queue *queue, const struct batch *batch)
{
    return larger(queue->free_since, batch->submitted_at);
}

static void report_progress(struct job *job, size_t commands)
{
    if (job->operations->progress) {
        job->operations->progress(job, commands);
    }
}

static void retire_latency(struct scheduler *scheduler, struct batch *batch, uint64_t nanoseconds)
{
    list_for_each (struct job, job, &batch->jobs, link) {
        if (nanoseconds > SURPRISE_NS) {
            estimate_forget(job);
            scheduler->estimate_epoch++;
        }
        job->gpu_ns = nanoseconds;
        job->context->gpu_ns += nanoseconds / batch->job_count;
        report_progress(job, SIZE_MAX);
    }
}

static void retire_bulk(struct scheduler *scheduler, struct batch *batch, uint64_t nanoseconds)
{
    struct job *job = batch->job;
    if (batch->is_timed) {
        estimate_learn(job, batch->first_command, batch->end_command, nanoseconds);
        scheduler->estimate_epoch++;
    }
    job->gpu_ns += nanoseconds;
    job->context->gpu_ns += nanoseconds;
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

static void retire_batch(struct scheduler *scheduler, enum gpu_queue_kind which, uint64_t now)
{
    struct batch_queue *queue = &scheduler->queues[which];
    struct batch *batch = queue_batch(queue, ++queue->retired);
    uint64_t elapsed = now - running_since(queue, batch);
    recorder_learn(&scheduler->recorder, batch->bundled_count, batch->command_count,
                   queue->busy_at - smaller(queue->busy_at, running_since(queue, batch)));
    if (which == GPU_LATENCY) {
        retire_latency(scheduler, batch, elapsed);
    } else if (!batch->is_warm_up) {
        fairness_charge_bulk(&scheduler->fairness, batch->job->context, elapsed);
        retire_bulk(scheduler, batch,
                    batch->is_timed ? gpu_queue_duration_ns(queue->gpu, queue->retired) : elapsed);
    }
    list_for_each (struct job, job, &batch->jobs, link) {
        list_remove(&job->link);
        job->operations->complete(job, NULL);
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

// The limit is for each job. Only those with loops can use much of it unforeseen.
static uint64_t time_left(const struct batch *batch, uint64_t limit)
{
    if (!batch->job) {
        return limit * larger(batch->looping_count, 1);
    }
    return limit - smaller(batch->job->gpu_ns, limit) + (batch->is_warm_up ? WARM_UP_NS : 0);
}

// The queue whose running batch will be first to pass the time limit, and when; or NULL.
static struct batch_queue *most_urgent(struct scheduler *scheduler, uint64_t *deadline)
{
    uint64_t limit = (uint64_t)(scheduler->desc.limits->job_timeout * 1e9);
    struct batch_queue *urgent = NULL;
    *deadline = UINT64_MAX;
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        const struct batch *batch = running_batch(queue);
        if (!batch) {
            continue;
        }
        uint64_t due = running_since(queue, batch) + time_left(batch, limit);
        // On one queue two batches can be due at once. The earlier one is running.
        if (due < *deadline || (urgent && due == *deadline &&
                                batch->submitted_at < running_batch(urgent)->submitted_at)) {
            *deadline = due;
            urgent = queue;
        }
    }
    return urgent;
}

enum status scheduler_retire(struct scheduler *scheduler, struct error *error)
{
    // The bulk queue is read first and retired last. A bulk batch follows the latency ones before
    // it, so a context's jobs then complete in order.
    uint64_t reached[GPU_QUEUES] = {0};
    for (int i = GPU_BULK; i >= GPU_LATENCY; i--) {
        struct batch_queue *queue = &scheduler->queues[i];
        if (running_batch(queue) && gpu_queue_poll(queue->gpu, &reached[i], error)) {
            return error->status;
        }
    }
    uint64_t now = scheduler->now = uv_hrtime();
    scheduler->is_in_turn = true;
    for (int i = GPU_LATENCY; i <= GPU_BULK; i++) {
        while (scheduler->queues[i].retired < reached[i]) {
            retire_batch(scheduler, i, now);
        }
        scheduler->queues[i].busy_at = now;
    }
    ready_queue_expire(&scheduler->ready, now);
    uint64_t deadline;
    if (most_urgent(scheduler, &deadline) && now >= deadline) {
        return error_set(error, STATUS_TIMED_OUT,
                         "a job ran past the time limit of %g s (kilnd --job-timeout)",
                         scheduler->desc.limits->job_timeout);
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
    if (now < scheduler->poll_until && scheduler->desc.polls) {
        return false;
    }
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        if (running_batch(queue)) {
            gpu_queue_watch(queue->gpu, queue->retired + 1);
        }
    }
    uint64_t deadline;
    most_urgent(scheduler, &deadline);
    deadline =
        smaller(deadline, scheduler->ready.job_count ? scheduler->ready.next_expiry : UINT64_MAX);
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
    quarantine_single_out(scheduler->desc.quarantine, *batch->record);
    return only_job(batch);
}

// For any other failure, only a job that had the whole GPU to itself is.
static struct job *lone_job(struct scheduler *scheduler)
{
    struct job *lone = NULL;
    for (struct batch_queue *queue = scheduler->queues; queue < scheduler->queues + GPU_QUEUES;
         queue++) {
        for (uint64_t serial = queue->retired + 1; serial <= queue->submitted; serial++) {
            struct job *job = only_job(queue_batch(queue, serial));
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

// Runs a plan. Swaps and `every` make frames differ, so each distinct frame has its own batch. If
// the batches repeat in a short cycle the daemon streams them; otherwise they are submitted one by
// one.
#include "client/cli/jobfile/runner.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/jobfile/batch.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/support/clock.h"

enum {
    MOST_IN_FLIGHT = 8, // more hides more latency, and makes Ctrl-C take longer
    POLL_MS = 50,       // how long a signal can go unnoticed
};

struct submitted {
    struct batch *batch;
    uint64_t frame;
};

struct runner {
    struct plan *plan;
    struct debugger *debugger;
    struct batch *batches[LIMIT_STREAM_JOBS];
    size_t batch_count;
    struct batch *cycle[LIMIT_STREAM_JOBS]; // frame n runs number n modulo the length
    size_t cycle_length;                    // 0 if the frames are submitted instead
    struct arrangement arrangement;         // after the frames that have been started
    uint64_t frames_started;

    size_t pending;                        // streams and runs that have not completed
    struct submitted runs[MOST_IN_FLIGHT]; // a ring of those runs, which complete in order
    size_t runs_completed;
    uint64_t missed;  // versions that a stage has skipped
    bool is_reading;  // one of them has reads
    bool reader_left; // standard output is a pipe that was closed
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

// A second signal has its usual effect.
static void catch_interrupt(int number)
{
    struct sigaction old;
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
        sigaction(number, &action, NULL);
    }
}

static bool should_stop(const struct runner *runner)
{
    return interrupted || runner->reader_left || runner->plan->error->status;
}

static void deliver(struct runner *runner, const struct batch *batch, uint64_t frame,
                    const kiln_result *result)
{
    struct error *error = runner->plan->error;
    if (result->status && result->status != KILN_FINDING) {
        error_set(error, (enum status)result->status, "%s", result->message);
        return;
    }
    debugger_take(runner->debugger, result->report);
    if (result->report) {
        batch_profile(batch, frame, result->report, &runner->debugger->profile);
    }
    if (error->status || runner->reader_left || batch_write(batch, frame) == STATUS_OK) {
        return;
    }
    struct pollfd output = {STDOUT_FILENO};
    if (ferror(stdout) && poll(&output, 1, 0) > 0) {
        *error = (struct error){0};
        __fpurge(stdout);
        clearerr(stdout);
        runner->reader_left = true;
    }
}

static void on_stream_done(void *user, const kiln_result *result)
{
    struct runner *runner = user;
    runner->pending--;
    if (result->status) {
        error_set(runner->plan->error, (enum status)result->status, "%s", result->message);
    }
}

static void on_run(void *user, const kiln_result *result)
{
    struct runner *runner = user;
    struct submitted run = runner->runs[runner->runs_completed++ % MOST_IN_FLIGHT];
    runner->pending--;
    runner->is_reading &= run.batch->captures.count == 0;
    deliver(runner, run.batch, run.frame, result);
}

static void on_frame(void *user, uint64_t frame, const kiln_result *result)
{
    struct runner *runner = user;
    runner->missed += result->missed;
    deliver(runner, runner->cycle[frame % runner->cycle_length], frame, result);
}

static void dispatch_events(struct runner *runner, int milliseconds)
{
    struct invocation *call = runner->plan->call;
    if (runner->pending) {
        command_check(call, kiln_dispatch(call->client, milliseconds));
    } else {
        poll(NULL, 0, milliseconds);
    }
}

static enum status drain(struct runner *runner)
{
    while (runner->pending) {
        dispatch_events(runner, POLL_MS);
    }
    return runner->plan->error->status;
}

static void drop_batches(struct runner *runner)
{
    while (runner->batch_count) {
        batch_destroy(runner->batches[--runner->batch_count]);
    }
}

// NULL with an error.
static struct batch *find_batch(struct runner *runner, uint64_t frame,
                                const struct arrangement *before)
{
    for (size_t i = 0; i < runner->batch_count; i++) {
        if (batch_serves(runner->batches[i], frame, before)) {
            return runner->batches[i];
        }
    }
    if (runner->batch_count == COUNT_OF(runner->batches)) {
        drain(runner);
        drop_batches(runner);
    }
    struct batch *batch = batch_create(runner->plan, &runner->plan->frame, frame, before);
    if (batch) {
        runner->batches[runner->batch_count++] = batch;
    }
    return batch;
}

// Frame 0 runs every step, so a frame that is just like it starts the cycle anew.
static enum status find_cycle(struct runner *runner)
{
    struct plan *plan = runner->plan;
    const struct arrangement *before = &runner->arrangement;
    for (size_t frame = 0; frame < LIMIT_STREAM_JOBS; frame++) {
        if (!(runner->cycle[frame] = find_batch(runner, frame, before))) {
            return plan->error->status;
        }
        before = &runner->cycle[frame]->after;
        if (frame + 1 == plan->frames || batch_serves(runner->cycle[0], frame + 1, before)) {
            runner->cycle_length = frame + 1;
            break;
        }
    }
    // A stream that is stopped does not tell how many frames ran, which `finish` needs to know.
    bool must_count = plan->frames == 0 && plan->finish.count;
    const char *streamer = plan->on ? "'on'" : plan->options->newest ? "--newest" : NULL;
    if (streamer && must_count) {
        return node_fail(node_member(&plan->root, "finish"), plan->error,
                         "with %s, this needs a number of frames", streamer);
    }
    if (streamer && runner->cycle_length == 0) {
        return node_fail(node_member(&plan->root, "steps"), plan->error,
                         "with %s, the swaps and 'every' must come round within %d frames",
                         streamer, LIMIT_STREAM_JOBS);
    }
    runner->cycle_length = must_count ? 0 : runner->cycle_length;
    return STATUS_OK;
}

static enum status stream_frames(struct runner *runner)
{
    struct plan *plan = runner->plan;
    kiln_job *jobs[LIMIT_STREAM_JOBS];
    for (size_t i = 0; i < runner->cycle_length; i++) {
        jobs[i] = runner->cycle[i]->job;
    }
    kiln_stream_desc desc =
        KILN_DESC(kiln_stream_desc, .jobs = jobs, .job_count = runner->cycle_length,
                  .frames = plan->frames, .rate = plan->options->rate, .timestep = plan->timestep,
                  .newest = plan->options->newest, .frame = on_frame, .done = on_stream_done,
                  .user = runner, .on = plan->on ? plan->on->buffer : NULL);
    kiln_stream *stream;
    if (command_check(plan->call, kiln_stream_start(plan->call->client, &desc, &stream))) {
        return plan->error->status;
    }
    for (runner->pending = 1; runner->pending && !should_stop(runner);) {
        dispatch_events(runner, POLL_MS);
    }
    if (runner->pending) {
        kiln_stream_stop(stream);
    } else if (plan->frames) {
        runner->frames_started = plan->frames;
        runner->arrangement = runner->cycle[(plan->frames - 1) % runner->cycle_length]->after;
    }
    if (runner->missed && !plan->options->newest && plan->options->rate == 0) {
        diagnostic_print("fell behind, and skipped %" PRIu64 " versions of '%s'", runner->missed,
                         plan->on->node->key);
    }
    return drain(runner);
}

static enum status submit(struct runner *runner, struct batch *batch, uint64_t frame)
{
    struct invocation *call = runner->plan->call;
    batch_set_frame(batch, frame);
    if (command_check(call, kiln_job_submit(batch->job, on_run, runner))) {
        return call->error.status;
    }
    runner->runs[(runner->runs_completed + runner->pending++) % MOST_IN_FLIGHT] =
        (struct submitted){batch, frame};
    runner->is_reading |= batch->captures.count > 0;
    return STATUS_OK;
}

static enum status submit_frames(struct runner *runner)
{
    const struct plan *plan = runner->plan;
    double rate = plan->options->rate;
    double start = clock_seconds();
    while (!should_stop(runner) && (!plan->frames || runner->frames_started < plan->frames)) {
        uint64_t frame = runner->frames_started;
        struct batch *batch = find_batch(runner, frame, &runner->arrangement);
        if (!batch) {
            break;
        }
        double early = rate > 0 ? start + (double)frame / rate - clock_seconds() : 0;
        // Runs of a batch share their captures, and files are written in order.
        if (runner->pending == MOST_IN_FLIGHT || (runner->is_reading && batch->captures.count)) {
            dispatch_events(runner, POLL_MS);
        } else if (early > 0) {
            dispatch_events(runner, (int)fmin(ceil(early * 1000), POLL_MS));
        } else if (submit(runner, batch, frame) == STATUS_OK) {
            runner->arrangement = batch->after;
            runner->frames_started++;
        }
    }
    return drain(runner);
}

static enum status run_once(struct runner *runner, struct batch *batch, uint64_t frame)
{
    if (batch->origins.count) {
        submit(runner, batch, frame);
    }
    return drain(runner);
}

static enum status run_finish(struct runner *runner)
{
    struct plan *plan = runner->plan;
    if (runner->frames_started < plan->frames) {
        return error_set(plan->error, STATUS_NOT_RUN, "interrupted before the last frame");
    }
    uint64_t last = runner->frames_started ? runner->frames_started - 1 : 0;
    struct batch *finish = batch_create(plan, &plan->finish, last, &runner->arrangement);
    if (finish) {
        run_once(runner, finish, last);
    }
    batch_destroy(finish);
    return plan->error->status;
}

enum status runner_run(struct plan *plan, struct debugger *debugger)
{
    struct runner runner = {plan, debugger};
    for (size_t i = 0; i < plan->resource_count; i++) {
        runner.arrangement.buffers[i] = plan->resources[i].buffer;
    }
    struct batch *setup = batch_create(plan, &plan->setup, 0, &runner.arrangement);
    if (!setup) {
        return plan->error->status;
    }
    runner.arrangement = setup->after;
    if (find_cycle(&runner)) {
        goto done;
    }
    // Swapped resources are alike, so any arrangement will do to check this.
    batch_destroy(batch_create(plan, &plan->finish, 0, &runner.arrangement));
    if (plan->error->status || (!plan->options->check && run_once(&runner, setup, 0)) ||
        resources_publish(plan) || plan->options->check) {
        goto done;
    }
    catch_interrupt(SIGINT);
    catch_interrupt(SIGTERM);
    if (!(runner.cycle_length ? stream_frames : submit_frames)(&runner) && !runner.reader_left) {
        run_finish(&runner);
    }
done:
    drop_batches(&runner);
    batch_destroy(setup);
    return plan->error->status;
}

// Runs a plan. Swaps and `every` make frames differ, so each sort of frame has its own batch. If
// the sorts come round soon enough the daemon streams them; otherwise they are submitted in turn.
#include "client/cli/job/player.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/clock.h"
#include "client/cli/job/batch.h"

enum {
    MOST_IN_FLIGHT = 8, // more hides more latency, and makes Ctrl-C take longer
    PATIENCE_MS = 50,   // how long a signal can go unnoticed
};

struct player {
    struct plan *plan;
    struct batch *batches[LIMIT_STREAM_JOBS];
    size_t batch_count;
    struct batch *cycle[LIMIT_STREAM_JOBS]; // frame n runs number n modulo the length
    size_t cycle_length;                    // 0 if the frames are submitted instead
    struct arrangement arrangement;         // after the frames that have been started
    uint64_t frames_started;

    size_t pending;        // streams and runs that have not completed
    struct batch *reading; // the one run among those that has reads, or NULL
    uint64_t reading_frame;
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

static bool should_stop(const struct player *player)
{
    return interrupted || player->reader_left || player->plan->error->status;
}

static void deliver(struct player *player, const struct batch *batch, uint64_t frame)
{
    struct error *error = player->plan->error;
    if (error->status || player->reader_left || batch_write(batch, frame) == STATUS_OK) {
        return;
    }
    struct pollfd output = {STDOUT_FILENO};
    if (ferror(stdout) && poll(&output, 1, 0) > 0) {
        *error = (struct error){0};
        __fpurge(stdout);
        clearerr(stdout);
        player->reader_left = true;
    }
}

static void on_done(void *user, const kiln_result *result)
{
    struct player *player = user;
    player->pending--;
    if (result->status) {
        error_set(player->plan->error, (enum status)result->status, "%s", result->message);
    }
}

static void on_read(void *user, const kiln_result *result)
{
    struct player *player = user;
    on_done(player, result);
    deliver(player, player->reading, player->reading_frame);
    player->reading = NULL;
}

static void on_frame(void *user, uint64_t frame, const kiln_result *result)
{
    struct player *player = user;
    if (result->status == KILN_OK) {
        deliver(player, player->cycle[frame % player->cycle_length], frame);
    }
}

static void wait_a_little(struct player *player, int milliseconds)
{
    struct invocation *call = player->plan->call;
    if (player->pending) {
        command_check(call, kiln_dispatch(call->client, milliseconds));
    } else {
        poll(NULL, 0, milliseconds);
    }
}

static enum status drain(struct player *player)
{
    while (player->pending) {
        wait_a_little(player, PATIENCE_MS);
    }
    return player->plan->error->status;
}

static void drop_batches(struct player *player)
{
    while (player->batch_count) {
        batch_destroy(player->batches[--player->batch_count]);
    }
}

// NULL with an error.
static struct batch *find_batch(struct player *player, uint64_t frame,
                                const struct arrangement *before)
{
    for (size_t i = 0; i < player->batch_count; i++) {
        if (batch_serves(player->batches[i], frame, before)) {
            return player->batches[i];
        }
    }
    if (player->batch_count == COUNT_OF(player->batches)) {
        drain(player);
        drop_batches(player);
    }
    struct batch *batch = batch_create(player->plan, &player->plan->frame, frame, before);
    if (batch) {
        player->batches[player->batch_count++] = batch;
    }
    return batch;
}

// Frame 0 runs every step, so a frame that is just like it starts the cycle anew.
static enum status find_cycle(struct player *player)
{
    struct plan *plan = player->plan;
    const struct arrangement *before = &player->arrangement;
    for (size_t frame = 0; frame < LIMIT_STREAM_JOBS; frame++) {
        if (!(player->cycle[frame] = find_batch(player, frame, before))) {
            return plan->error->status;
        }
        before = &player->cycle[frame]->after;
        if (frame + 1 == plan->frames || batch_serves(player->cycle[0], frame + 1, before)) {
            player->cycle_length = frame + 1;
            break;
        }
    }
    // A stream that is stopped does not tell how many frames ran, which `finish` needs to know.
    bool must_count = plan->frames == 0 && plan->finish.count;
    if (plan->options->newest && must_count) {
        return node_fail(node_member(&plan->root, "finish"), plan->error,
                         "with --newest, this needs a number of frames");
    }
    if (plan->options->newest && player->cycle_length == 0) {
        return node_fail(node_member(&plan->root, "steps"), plan->error,
                         "with --newest, the swaps and 'every' must come round within %d frames",
                         LIMIT_STREAM_JOBS);
    }
    player->cycle_length = must_count ? 0 : player->cycle_length;
    return STATUS_OK;
}

static enum status stream_frames(struct player *player)
{
    struct plan *plan = player->plan;
    kiln_job *jobs[LIMIT_STREAM_JOBS];
    for (size_t i = 0; i < player->cycle_length; i++) {
        jobs[i] = player->cycle[i]->job;
    }
    kiln_stream_desc desc = KILN_DESC(
        kiln_stream_desc, .jobs = jobs, .job_count = player->cycle_length, .frames = plan->frames,
        .rate = plan->options->rate, .timestep = plan->timestep, .newest = plan->options->newest,
        .frame = on_frame, .done = on_done, .user = player);
    kiln_stream *stream;
    if (command_check(plan->call, kiln_stream_start(plan->call->client, &desc, &stream))) {
        return plan->error->status;
    }
    for (player->pending = 1; player->pending && !should_stop(player);) {
        wait_a_little(player, PATIENCE_MS);
    }
    if (player->pending) {
        kiln_stream_stop(stream);
    } else if (plan->frames) {
        player->frames_started = plan->frames;
        player->arrangement = player->cycle[(plan->frames - 1) % player->cycle_length]->after;
    }
    return drain(player);
}

static enum status submit(struct player *player, struct batch *batch, uint64_t frame)
{
    struct invocation *call = player->plan->call;
    bool reads = batch->captures.count > 0;
    batch_set_frame(batch, frame);
    if (command_check(call, kiln_job_submit(batch->job, reads ? on_read : on_done, player))) {
        return call->error.status;
    }
    player->pending++;
    if (reads) {
        player->reading = batch;
        player->reading_frame = frame;
    }
    return STATUS_OK;
}

static enum status submit_frames(struct player *player)
{
    const struct plan *plan = player->plan;
    double rate = plan->options->rate;
    double start = clock_seconds();
    while (!should_stop(player) && (!plan->frames || player->frames_started < plan->frames)) {
        uint64_t frame = player->frames_started;
        struct batch *batch = find_batch(player, frame, &player->arrangement);
        if (!batch) {
            break;
        }
        double early = rate > 0 ? start + (double)frame / rate - clock_seconds() : 0;
        // Runs of a batch share their captures, and files are written in order.
        if (player->pending == MOST_IN_FLIGHT || (player->reading && batch->captures.count)) {
            wait_a_little(player, PATIENCE_MS);
        } else if (early > 0) {
            wait_a_little(player, (int)fmin(ceil(early * 1000), PATIENCE_MS));
        } else if (submit(player, batch, frame) == STATUS_OK) {
            player->arrangement = batch->after;
            player->frames_started++;
        }
    }
    return drain(player);
}

static enum status run_once(struct player *player, struct batch *batch, uint64_t frame)
{
    if (batch->origins.count) {
        submit(player, batch, frame);
    }
    return drain(player);
}

static enum status run_finish(struct player *player)
{
    struct plan *plan = player->plan;
    if (player->frames_started < plan->frames) {
        return error_set(plan->error, STATUS_NOT_RUN, "interrupted before the last frame");
    }
    uint64_t last = player->frames_started ? player->frames_started - 1 : 0;
    struct batch *finish = batch_create(plan, &plan->finish, last, &player->arrangement);
    if (finish) {
        run_once(player, finish, last);
    }
    batch_destroy(finish);
    return plan->error->status;
}

enum status player_run(struct plan *plan)
{
    struct player player = {plan};
    for (size_t i = 0; i < plan->resource_count; i++) {
        player.arrangement.buffers[i] = plan->resources[i].buffer;
    }
    struct batch *setup = batch_create(plan, &plan->setup, 0, &player.arrangement);
    if (!setup) {
        return plan->error->status;
    }
    player.arrangement = setup->after;
    if (find_cycle(&player)) {
        goto done;
    }
    // Swapped resources are alike, so any arrangement will do to check this.
    batch_destroy(batch_create(plan, &plan->finish, 0, &player.arrangement));
    if (plan->error->status || plan->options->check || run_once(&player, setup, 0)) {
        goto done;
    }
    catch_interrupt(SIGINT);
    catch_interrupt(SIGTERM);
    if (!(player.cycle_length ? stream_frames : submit_frames)(&player) && !player.reader_left) {
        run_finish(&player);
    }
done:
    drop_batches(&player);
    batch_destroy(setup);
    return plan->error->status;
}

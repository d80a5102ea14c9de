// Finds out whether the GPU completes work. The probe is a job like any client's, so it also meets
// whatever would hold a client up.
#include "server/monitor/health.h"

#include <sodium.h>

#include "server/ops/shader.h"
#include "server/schedule/internal_job.h"

enum {
    // Less would take a busy GPU for a broken one; more would outlast those who ask.
    PATIENCE_MS = 5000,
    // These follow shaders/health_probe.comp.
    WORDS = 64,
    FACTOR = 1664525,
};

static const char overdue[] = "the GPU has not completed a small job in 5 s";

static const uint32_t code[] =
#include "health_probe.inc"
    ;

static const struct shader shader = {code, sizeof code, 1, sizeof(uint32_t)};

static void conclude(struct health *health, const char *failure)
{
    health->probing = false;
    uv_timer_stop(&health->patience);
    health->judged(health->context, failure);
}

static void on_probe_ended(void *context, const void *readback, const struct error *failure)
{
    struct health *health = context;
    if (failure && failure->status) {
        conclude(health, failure->message);
        return;
    }
    uint32_t expected[WORDS];
    for (uint32_t i = 0; i < WORDS; i++) {
        expected[i] = (health->seed + i) * FACTOR;
    }
    bool right = memcmp(readback, expected, sizeof expected) == 0;
    conclude(health, right ? NULL : "the GPU gave a wrong result");
}

static enum status submit_probe(struct health *health)
{
    struct job *job =
        internal_job_create(&health->server->scheduler, &health->waiter, &health->error);
    if (!job) {
        return error_no_memory(&health->error);
    }
    struct range words = job_scratch(job, WORDS * sizeof(uint32_t));
    shader_launch(job, (struct variant){&shader}, &(struct use){words, true}, &health->seed, 1, 1);
    struct range readback = job_begin_readback(job, words.size);
    job_copy(job, readback, words);
    job_end_readback(job, readback);
    job_end_step(job);
    return internal_job_submit(job, on_probe_ended, health);
}

// Also called again after each task that the probe had to wait for.
static void try_probe(struct waiter *waiter)
{
    struct health *health = container_of(waiter, struct health, waiter);
    health->error = waiter->failure;
    waiter->failure.status = STATUS_OK;
    if (health->server->stopping) {
        error_set(&health->error, STATUS_NOT_RUN, "the daemon is stopping");
    }
    enum status status = health->error.status ? health->error.status : submit_probe(health);
    if (status && status != STATUS_BUSY) {
        conclude(health, health->error.message);
    }
}

// The overdue probe stays in the queue, and no other is submitted until it has ended.
static void on_overdue(uv_timer_t *timer)
{
    struct health *health = container_of(timer, struct health, patience);
    health->judged(health->context, overdue);
}

void health_init(struct health *health, struct server *server, health_fn *judged, void *context)
{
    *health = (struct health){server, .judged = judged, .context = context};
    waiter_init(&health->waiter, &server->device.tasks, try_probe);
    uv_timer_init(server->device.tasks.loop, &health->patience);
}

void health_check(struct health *health)
{
    if (!health->probing) {
        health->probing = true;
        health->seed = randombytes_random(); // so that an earlier probe's result cannot pass
        uv_timer_start(&health->patience, on_overdue, PATIENCE_MS, 0);
        try_probe(&health->waiter);
    } else if (!uv_is_active((uv_handle_t *)&health->patience)) {
        on_overdue(&health->patience);
    }
}

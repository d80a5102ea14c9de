// The soak's watchers and stages. A frame's words are all its number, and a stage sums them up.
#include "tests/soak/pipeline.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    WORDS = 256,
    BYTES = WORDS * sizeof(uint32_t),
    BURST = 4, // frames that are sent before any is taken
    NAME_BYTES = 32,
};

struct pipeline {
    struct board *board;
    unsigned recoveries; // those that were over before it connected
    char names[2][NAME_BYTES];
    kiln_client *producer, *consumer;
    kiln_buffer *buffers[2];
    kiln_watch *watch;
    uint32_t sent;
};

static struct pipeline describe(struct board *board, uint32_t number)
{
    struct pipeline pipeline = {board, board->recoveries};
    snprintf(pipeline.names[0], NAME_BYTES, "frames-%u", number);
    snprintf(pipeline.names[1], NAME_BYTES, "sums-%u", number);
    return pipeline;
}

// False if the engine was killed, which excuses a broken connection and nothing else.
static bool succeeds(const struct pipeline *pipeline, const kiln_client *client, kiln_status status)
{
    bool is_broken =
        status == KILN_NOT_RUN || status == KILN_OUTCOME_UNKNOWN || status == KILN_UNREACHABLE;
    if (!is_broken || pipeline->board->kills == pipeline->recoveries) {
        soak_require(client, status, pipeline->names[0]);
    }
    return status == KILN_OK;
}

static kiln_status connect_to(const struct board *board, bool is_remote, kiln_client **client)
{
    const kiln_connect_desc desc = KILN_DESC(
        kiln_connect_desc, .address = is_remote ? board->tcp_address : board->unix_address,
        .token = is_remote ? board->token : NULL,
        .connect_timeout_ms = board->sizes.patience_s * 1000);
    return kiln_connect(&desc, client);
}

static kiln_status start_stage(kiln_client *client, kiln_buffer *from, kiln_buffer *to)
{
    kiln_job *job = kiln_job_create(client);
    kiln_step *step = kiln_job_builtin(job, "scan");
    kiln_step_bind(step, "input", from);
    kiln_step_bind(step, "output", to);
    kiln_step_set_text(step, "type", "uint32");
    kiln_status status = kiln_job_prepare(job);
    const kiln_stream_desc desc =
        KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .on = from);
    return status ? status : kiln_stream_start(client, &desc, NULL);
}

static kiln_status start_watch(kiln_client *client, const char *name, kiln_watch **watch)
{
    return kiln_watch_create(client, &KILN_DESC(kiln_watch_desc, .name = name), watch);
}

static bool check_frame(struct pipeline *pipeline, uint32_t number)
{
    const kiln_snapshot *snapshot;
    if (!succeeds(pipeline, pipeline->consumer, kiln_watch_next(pipeline->watch, &snapshot))) {
        return false;
    }
    const uint32_t *sums = snapshot->data;
    for (uint32_t i = 0; i < WORDS; i++) {
        if (sums[i] != number * (i + 1) || snapshot->missed) {
            soak_fail("%s: word %u of frame %u is %u", pipeline->names[1], i, number, sums[i]);
        }
    }
    pipeline->board->frames++;
    return true;
}

// The watch's first two versions are the zeros that were published, and their sums.
static bool set_up(struct pipeline *pipeline, bool is_remote)
{
    kiln_status status = connect_to(pipeline->board, false, &pipeline->producer);
    kiln_client *producer = pipeline->producer;
    for (int side = 0; side < 2 && !status; side++) {
        kiln_buffer **buffer = &pipeline->buffers[side];
        status = kiln_buffer_create(producer, &KILN_DESC(kiln_buffer_desc, .size = BYTES), buffer);
        status =
            status ? status : kiln_buffer_publish(*buffer, pipeline->names[side], KILN_RESIDENT);
    }
    if (!succeeds(pipeline, producer, status)) {
        return false;
    }
    status = connect_to(pipeline->board, is_remote, &pipeline->consumer);
    status =
        status ? status : start_watch(pipeline->consumer, pipeline->names[1], &pipeline->watch);
    return succeeds(pipeline, pipeline->consumer, status) &&
           succeeds(pipeline, producer,
                    start_stage(producer, pipeline->buffers[0], pipeline->buffers[1])) &&
           succeeds(pipeline, producer, kiln_flush(producer)) && check_frame(pipeline, 0) &&
           check_frame(pipeline, 0);
}

static bool run_burst(struct pipeline *pipeline)
{
    uint32_t first = pipeline->sent + 1;
    bool is_connected = true;
    for (int i = 0; i < BURST && is_connected; i++) {
        kiln_job *job = kiln_job_create(pipeline->producer);
        kiln_job_fill(job, pipeline->buffers[0], 0, BYTES, ++pipeline->sent);
        is_connected = succeeds(pipeline, pipeline->producer, kiln_job_run(job));
        kiln_job_destroy(job);
    }
    for (uint32_t number = first; number <= pipeline->sent && is_connected; number++) {
        is_connected = check_frame(pipeline, number);
    }
    alarm(pipeline->board->sizes.patience_s);
    return is_connected;
}

void pipeline_run(struct board *board, uint32_t number)
{
    alarm(board->sizes.patience_s);
    for (bool is_over = false; !is_over;) {
        struct pipeline pipeline = describe(board, number);
        if (set_up(&pipeline, number % 2)) {
            while (!is_over && run_burst(&pipeline)) {
                is_over = board->round_is_over;
            }
        }
        for (int side = 0; side < 2 && is_over; side++) {
            succeeds(&pipeline, pipeline.producer,
                     kiln_named_remove(pipeline.producer, KILN_NAMED_BUFFER, pipeline.names[side]));
        }
        kiln_close(pipeline.producer);
        kiln_close(pipeline.consumer);
    }
}

// The names may not exist at this moment, so no failure counts.
void pipeline_follow_and_die(struct board *board, uint32_t number)
{
    struct pipeline pipeline = describe(board, number % board->sizes.pipelines);
    kiln_client *client;
    kiln_buffer **buffers = pipeline.buffers;
    if (!connect_to(board, number % 2, &client) &&
        !start_watch(client, pipeline.names[1], &pipeline.watch) &&
        !kiln_buffer_open(client, pipeline.names[0], &buffers[0]) &&
        !kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = BYTES), &buffers[1]) &&
        !start_stage(client, buffers[0], buffers[1]) && !kiln_flush(client)) {
        usleep(number % 7 * 5000);
    }
    raise(SIGKILL);
}

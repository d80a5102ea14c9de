// The threads that work through a sequence of frames.
#include "client/cli/depth/workers.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "client/cli/support/clock.h"

enum {
    STAGES = 3, // enough workers to keep reading, the GPU and writing busy
    // More would decode faster than one thread can write files, or than one can run the jobs.
    MOST_WRITERS = 8,
    MOST_WORKERS = 16,
    BAR_WIDTH = 30,
    BAR_INTERVAL_MS = 100,
};

static const struct depth_settings *settings_of(const struct workers *workers)
{
    return workers->call->settings;
}

static void show_progress(struct workers *workers)
{
    uint64_t milliseconds = clock_now_ns() / 1000000;
    if (!workers->shows_progress || milliseconds - workers->progress_shown_at < BAR_INTERVAL_MS) {
        return;
    }
    workers->progress_shown_at = milliseconds;
    char bar[BAR_WIDTH + 1] = "";
    if (workers->finished <= workers->frames) {
        memset(bar, '#', workers->finished * BAR_WIDTH / workers->frames);
        fprintf(stderr, "[%-*s] %" PRIu64 " of %" PRIu64 " frames\r", BAR_WIDTH, bar,
                workers->finished, workers->frames);
    } else {
        fprintf(stderr, "%" PRIu64 " frames\r", workers->finished);
    }
}

// False if there is no frame. The worker has a ticket in any case.
static bool take_frame(struct worker *worker)
{
    struct workers *all = worker->all;
    pthread_mutex_lock(&all->input_lock);
    worker->number = worker->ticket = all->next_ticket++;
    bool taken = !all->over;
    if (taken && all->is_raw) {
        void *input = depth_frame_input(&worker->converter.frame, &all->raw, &worker->error);
        taken = input && depth_stream_take(&all->stream, input, &worker->number, &worker->error);
    } else if (taken) {
        taken = worker->number < all->frames;
    }
    if (taken) {
        worker->path = all->call->operands.list.items[all->is_raw ? 0 : worker->number];
    } else {
        all->over = true;
    }
    pthread_mutex_unlock(&all->input_lock);
    return taken;
}

enum status worker_load(struct worker *worker, const char *picture)
{
    const struct workers *all = worker->all;
    struct depth_frame *frame = &worker->converter.frame;
    struct error *error = &worker->error;
    if ((all->is_raw ||
         !depth_frame_read_map(frame->settings, worker->path, &worker->map, error)) &&
        !depth_frame_take(frame, all->is_raw ? &all->raw : &worker->map, worker->path, error) &&
        picture) {
        depth_frame_color(frame, picture, error);
    }
    return error->status;
}

static void take_turn(struct worker *worker, bool has_frame)
{
    struct workers *all = worker->all;
    struct error *first_error = &all->call->error;
    pthread_mutex_lock(&all->turn_lock);
    while (all->next_to_finish != worker->ticket) {
        pthread_cond_wait(&all->turn_changed, &all->turn_lock);
    }
    if (has_frame && !first_error->status && !worker->error.status) {
        pthread_mutex_lock(&all->client_lock);
        all->finish(worker);
        pthread_mutex_unlock(&all->client_lock);
        if (!worker->error.status) {
            all->finished++;
            show_progress(all);
        }
    }
    if (worker->error.status && !first_error->status) {
        *first_error = worker->error;
        all->over = true;
        if (all->is_raw) {
            depth_stream_stop(&all->stream);
        }
    }
    all->next_to_finish++;
    pthread_cond_broadcast(&all->turn_changed);
    pthread_mutex_unlock(&all->turn_lock);
}

static void *work(void *user)
{
    struct worker *worker = user;
    while (take_frame(worker)) {
        worker->all->prepare(worker);
        take_turn(worker, true);
        ndarray_free(&worker->map.pixels);
        model_free(&worker->cloud);
    }
    take_turn(worker, false);
    return NULL;
}

static size_t count_workers(const struct workers *all)
{
    // A frame that waited its turn in a second worker would no longer be the newest.
    if (settings_of(all)->newest) {
        return 1;
    }
    cpu_set_t cores;
    size_t count = STAGES;
    if (!all->is_raw && sched_getaffinity(0, sizeof cores, &cores) == 0) {
        count += (size_t)CPU_COUNT(&cores) - 1;
    }
    size_t most = all->shares_client ? MOST_WORKERS : MOST_WRITERS;
    count = count < most ? count : most;
    return all->frames && all->frames < count ? all->frames : count;
}

static void disconnect(struct worker *worker)
{
    if (!worker->all->shares_client) {
        kiln_close(worker->converter.frame.client);
    }
}

static bool start_worker(struct worker *worker, const char *address)
{
    kiln_connect_desc daemon = worker->all->call->daemon;
    daemon.address = address;
    if ((worker->all->shares_client ||
         kiln_connect(&daemon, &worker->converter.frame.client) == KILN_OK) &&
        pthread_create(&worker->thread, NULL, work, worker) == 0) {
        return true;
    }
    disconnect(worker);
    return false;
}

// This thread is the first worker. If other threads cannot start, the run is only slower.
enum status workers_run(struct workers *workers)
{
    struct invocation *call = workers->call;
    const struct depth_settings *settings = settings_of(workers);
    const kiln_info *info;
    if (command_check(call, kiln_get_info(call->client, &info)) ||
        (settings->newest && depth_stream_keep_newest(&workers->stream, &call->error))) {
        return call->error.status;
    }
    struct worker each[MOST_WORKERS];
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        each[i] = (struct worker){
            workers, .converter.frame = {settings, call->client,
                                         workers->shares_client ? &workers->client_lock : NULL}};
    }
    size_t wanted = count_workers(workers);
    size_t started = 1;
    while (started < wanted && start_worker(&each[started], info->address)) {
        started++;
    }
    work(&each[0]);
    for (size_t i = 1; i < started; i++) {
        pthread_join(each[i].thread, NULL);
        disconnect(&each[i]);
    }
    if (workers->shows_progress) {
        fputs("\033[K", stderr);
    }
    return call->error.status;
}

enum status workers_open(struct workers *workers)
{
    const struct raw_frames *raw = &settings_of(workers)->raw;
    const struct words *inputs = &workers->call->operands;
    struct error *error = &workers->call->error;
    workers->shows_progress = isatty(STDERR_FILENO);
    workers->input_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    workers->turn_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    // A worker may need a larger buffer in its own turn.
    workers->client_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    workers->turn_changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    if (!raw->size.axes) {
        workers->frames = inputs->list.count;
        return STATUS_OK;
    }
    struct ndarray *pixels = &workers->raw.pixels;
    workers->raw.stored = raw->type;
    if (ndarray_init(pixels, raw->type, (struct shape){2, {raw->size.size[1], raw->size.size[0]}},
                     error) ||
        ndarray_check_size(pixels, error)) {
        return error_within(error, "--raw");
    }
    workers->is_raw = true;
    depth_stream_open(&workers->stream, inputs->list.items[0], ndarray_bytes(pixels), error);
    workers->frames = workers->stream.frames;
    return error->status;
}

void workers_close(struct workers *workers)
{
    if (workers->is_raw) {
        depth_stream_close(&workers->stream);
    }
    ndarray_free(&workers->raw.pixels);
}

// Converts many depth files, or a stream of raw frames.
//
// Each worker is a thread with a connection and buffers of its own. It takes the next frame,
// decodes and converts it, and waits for its turn to write. So the three stages overlap, results
// come out in order, memory is one frame a worker, and a failure leaves exactly the frames before
// it.
#include "client/cli/depth/sequence.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/depth/convert.h"
#include "client/cli/depth/paths.h"
#include "client/cli/depth/stream.h"
#include "client/cli/support/clock.h"

enum {
    STAGES = 3,       // enough workers to keep reading, the GPU and writing busy
    MOST_WORKERS = 8, // more would decode faster than one thread can write
    BAR_WIDTH = 30,
    BAR_INTERVAL_MS = 100,
};

// What precedes each result on a stream; docs/depth.md describes it.
struct record {
    char magic[4];
    uint16_t version;
    uint16_t flags;
    uint64_t frame;
    uint32_t count;
    uint32_t width;
    uint32_t height;
    uint32_t reserved;
};

enum {
    RECORD_VERSION = 1,
    RECORD_CLOUD = 1 << 0,
    RECORD_COLORS = 1 << 1
};

struct sequence {
    struct invocation *call;
    const struct depth_settings *settings;
    struct depth_names names;
    struct depth_stream *source; // if the frames are raw
    struct depth_map raw;        // their type and shape
    bool shows_progress;

    pthread_mutex_t input_lock;
    uint64_t next_ticket;
    atomic_bool over; // no more frames are to be taken

    pthread_mutex_t output_lock; // guards the fields below, and the invocation's error
    pthread_cond_t turn_changed;
    uint64_t next_to_write;
    FILE *records;
    uint64_t written;
    uint64_t empty;
    uint64_t progress_shown_at;
};

struct worker {
    struct sequence *sequence;
    pthread_t thread;
    struct depth_converter converter;
    char color_path[PATH_MAX]; // of the picture that the converter holds
    struct error error;
    uint64_t ticket; // its place in the order of writing
    uint64_t frame;
};

static void show_progress(struct sequence *sequence)
{
    uint64_t milliseconds = clock_now_ns() / 1000000;
    if (!sequence->shows_progress || milliseconds - sequence->progress_shown_at < BAR_INTERVAL_MS) {
        return;
    }
    sequence->progress_shown_at = milliseconds;
    uint64_t total = sequence->names.frames;
    char bar[BAR_WIDTH + 1] = "";
    if (sequence->written <= total) {
        memset(bar, '#', sequence->written * BAR_WIDTH / total);
        fprintf(stderr, "[%-*s] %" PRIu64 " of %" PRIu64 " frames\r", BAR_WIDTH, bar,
                sequence->written, total);
    } else {
        fprintf(stderr, "%" PRIu64 " frames\r", sequence->written);
    }
}

// False if there is no frame to convert. The worker has a ticket in any case.
static bool take_frame(struct worker *worker)
{
    struct sequence *sequence = worker->sequence;
    pthread_mutex_lock(&sequence->input_lock);
    worker->frame = worker->ticket = sequence->next_ticket++;
    bool taken = !sequence->over;
    if (taken && sequence->source) {
        void *input = depth_converter_input(&worker->converter, &sequence->raw, &worker->error);
        taken = input && depth_stream_take(sequence->source, input, &worker->frame, &worker->error);
    } else if (taken) {
        taken = worker->frame < sequence->names.frames;
    }
    if (!taken) {
        sequence->over = true;
    }
    pthread_mutex_unlock(&sequence->input_lock);
    return taken;
}

static enum status load_colors(struct worker *worker, const struct depth_map *map)
{
    const struct sequence *sequence = worker->sequence;
    const struct depth_result *last = &worker->converter.result;
    const uint64_t *size = map->pixels.shape.size;
    char path[PATH_MAX];
    if (!sequence->settings->color ||
        depth_names_expand(&sequence->names, sequence->settings->color, worker->frame, path,
                           &worker->error) ||
        (strcmp(path, worker->color_path) == 0 && last->height == size[0] &&
         last->width == size[1])) {
        return worker->error.status;
    }
    memcpy(worker->color_path, path, sizeof path);
    return depth_converter_color(&worker->converter, map, path, &worker->error);
}

static void convert_file(struct worker *worker)
{
    const struct sequence *sequence = worker->sequence;
    struct error *error = &worker->error;
    const char *path = sequence->call->operands.list.items[worker->frame];
    struct depth_map map = {0};
    if (depth_map_read(path, &sequence->settings->reading, &map, error) ||
        load_colors(worker, &map)) {
        goto done;
    }
    depth_converter_run(&worker->converter, &map, error);
    if (error_within(error, "%s", path) == STATUS_OK && sequence->names.frames == 1) {
        depth_converter_check_points(&worker->converter, path, error);
    }
done:
    ndarray_free(&map.pixels);
}

static void write_record(struct worker *worker)
{
    struct sequence *sequence = worker->sequence;
    const struct depth_result *result = &worker->converter.result;
    const char *path = sequence->settings->output;
    // Opened only now, so that a run which gives nothing leaves an old file as it was.
    if (!sequence->records && !(sequence->records = fopen(path, "wbe"))) {
        error_errno(&worker->error, STATUS_SYSTEM, "cannot write %s", path);
        return;
    }
    const struct record record = {
        .magic = {'K', 'D', 'E', 'P'},
        .version = RECORD_VERSION,
        .flags = (sequence->settings->is_cloud ? RECORD_CLOUD : 0) |
                 (result->colors ? RECORD_COLORS : 0),
        .frame = worker->frame,
        .count = result->count,
        .width = result->width,
        .height = result->height,
    };
    fwrite(&record, sizeof record, 1, sequence->records);
    fwrite(result->points, POINT_BYTES, result->count, sequence->records);
    if (result->colors) {
        fwrite(result->colors, POINT_COLOR_BYTES, result->count, sequence->records);
    }
    if (fflush(sequence->records) != 0 || ferror(sequence->records)) {
        error_errno(&worker->error, STATUS_SYSTEM, "cannot write %s",
                    sequence->records == stdout ? "to standard output" : path);
    }
}

static void write_frame(struct worker *worker)
{
    struct sequence *sequence = worker->sequence;
    char path[PATH_MAX];
    struct output output;
    if (!sequence->names.pattern[0]) {
        write_record(worker);
    } else if (!depth_names_output(&sequence->names, worker->frame, path, &output,
                                   &worker->error)) {
        output.is_one_of_many = sequence->names.frames != 1;
        depth_converter_write(&worker->converter, &output, &worker->error);
    }
    if (!worker->error.status) {
        sequence->written++;
        sequence->empty += worker->converter.result.count == 0;
        show_progress(sequence);
    }
}

static void take_turn(struct worker *worker, bool has_frame)
{
    struct sequence *sequence = worker->sequence;
    struct error *first_error = &sequence->call->error;
    pthread_mutex_lock(&sequence->output_lock);
    while (sequence->next_to_write != worker->ticket) {
        pthread_cond_wait(&sequence->turn_changed, &sequence->output_lock);
    }
    if (has_frame && !first_error->status && !worker->error.status) {
        write_frame(worker);
    }
    if (worker->error.status && !first_error->status) {
        *first_error = worker->error;
        sequence->over = true;
        if (sequence->source) {
            depth_stream_stop(sequence->source);
        }
    }
    sequence->next_to_write++;
    pthread_cond_broadcast(&sequence->turn_changed);
    pthread_mutex_unlock(&sequence->output_lock);
}

static void *work(void *user)
{
    struct worker *worker = user;
    const struct sequence *sequence = worker->sequence;
    while (take_frame(worker)) {
        if (!sequence->source) {
            convert_file(worker);
        } else if (load_colors(worker, &sequence->raw) == STATUS_OK) {
            depth_converter_run(&worker->converter, &sequence->raw, &worker->error);
        }
        take_turn(worker, true);
    }
    take_turn(worker, false);
    return NULL;
}

static size_t count_workers(const struct sequence *sequence)
{
    // A frame that waited its turn in a second worker would no longer be the newest.
    if (sequence->settings->newest) {
        return 1;
    }
    cpu_set_t cores;
    size_t count = STAGES;
    if (!sequence->source && sched_getaffinity(0, sizeof cores, &cores) == 0) {
        count += (size_t)CPU_COUNT(&cores) - 1;
    }
    count = count < MOST_WORKERS ? count : MOST_WORKERS;
    uint64_t frames = sequence->names.frames;
    return frames && frames < count ? frames : count;
}

static bool start_worker(struct worker *worker, const char *address)
{
    kiln_client **client = &worker->converter.client;
    kiln_connect_desc daemon = worker->sequence->call->daemon;
    daemon.address = address;
    if (kiln_connect(&daemon, client) == KILN_OK &&
        pthread_create(&worker->thread, NULL, work, worker) == 0) {
        return true;
    }
    kiln_close(*client);
    return false;
}

// This thread is the first worker. If other threads cannot start, the run is only slower.
static void run_workers(struct sequence *sequence, const char *address)
{
    struct worker workers[MOST_WORKERS];
    for (size_t i = 0; i < MOST_WORKERS; i++) {
        workers[i] = (struct worker){sequence, .converter = {sequence->settings}};
    }
    size_t wanted = count_workers(sequence);
    size_t started = 1;
    while (started < wanted && start_worker(&workers[started], address)) {
        started++;
    }
    workers[0].converter.client = sequence->call->client;
    work(&workers[0]);
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        kiln_close(workers[i].converter.client);
    }
}

static enum status open_source(struct sequence *sequence, struct depth_stream *source)
{
    const struct raw_frames *raw = &sequence->settings->raw;
    struct error *error = &sequence->call->error;
    struct ndarray *pixels = &sequence->raw.pixels;
    sequence->raw.stored = raw->type;
    if (ndarray_init(pixels, raw->type, (struct shape){2, {raw->size.size[1], raw->size.size[0]}},
                     error) ||
        ndarray_check_size(pixels, error)) {
        return error_within(error, "--raw");
    }
    sequence->source = source;
    return depth_stream_open(source, sequence->call->operands.list.items[0], ndarray_bytes(pixels),
                             error);
}

static void report(const struct sequence *sequence)
{
    if (sequence->shows_progress) {
        fputs("\033[K", stderr);
    }
    if (sequence->empty) {
        diagnostic_print("%" PRIu64 " of %" PRIu64 " frames gave no points", sequence->empty,
                         sequence->written);
    }
    if (sequence->call->error.status && sequence->written) {
        diagnostic_print("stopped after writing %" PRIu64 " frame%s", sequence->written,
                         sequence->written == 1 ? "" : "s");
    }
}

enum status depth_sequence_run(struct invocation *call)
{
    const struct depth_settings *settings = call->settings;
    struct depth_stream source = {0};
    struct sequence sequence = {
        .call = call,
        .settings = settings,
        .shows_progress = isatty(STDERR_FILENO),
        .input_lock = PTHREAD_MUTEX_INITIALIZER,
        .output_lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
    };
    if (strcmp(settings->output, "-") == 0 || strcmp(settings->output, "/dev/stdout") == 0) {
        if (isatty(STDOUT_FILENO)) {
            return command_misused(call, "records are binary; send them to a pipe or a .bin file");
        }
        sequence.records = stdout;
    }
    const kiln_info *info;
    if ((settings->raw.size.axes && open_source(&sequence, &source)) ||
        depth_names_plan(call, sequence.source ? source.frames : call->operands.list.count,
                         &sequence.names) ||
        command_connect(call) || command_check(call, kiln_get_info(call->client, &info)) ||
        (settings->newest && depth_stream_keep_newest(&source, &call->error))) {
        goto done;
    }
    run_workers(&sequence, info->address);
    report(&sequence);
done:
    if (sequence.records && sequence.records != stdout && fclose(sequence.records) != 0) {
        error_errno(&call->error, STATUS_SYSTEM, "cannot write %s", settings->output);
    }
    if (sequence.source) {
        depth_stream_close(&source);
    }
    ndarray_free(&sequence.raw.pixels);
    free(sequence.names.taken.items);
    return call->error.status;
}

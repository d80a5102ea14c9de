// Converts many depth files, or a stream of raw frames, into a file or a record for each.
#include "client/cli/depth/sequence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/depth/paths.h"
#include "client/cli/depth/workers.h"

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
    RECORD_COLORS = 1 << 1,
    RECORD_NORMALS = 1 << 2
};

struct sequence {
    const struct depth_settings *settings;
    struct depth_names names;
    FILE *records;
    uint64_t empty;
};

static void convert_frame(struct worker *worker)
{
    const struct sequence *sequence = worker->all->user;
    const struct depth_settings *settings = sequence->settings;
    struct error *error = &worker->error;
    char picture[PATH_MAX];
    if ((settings->color &&
         depth_names_expand(&sequence->names, settings->color, worker->number, picture, error)) ||
        worker_load(worker, settings->color ? picture : NULL)) {
        return;
    }
    depth_converter_run(&worker->converter, settings->pose.text ? &settings->pose.pose : NULL,
                        error);
    if (!worker->all->is_raw && error_within(error, "%s", worker->path) == STATUS_OK &&
        worker->all->frames == 1) {
        depth_converter_check_points(&worker->converter, worker->path, error);
    }
}

static void write_record(struct sequence *sequence, struct worker *worker)
{
    static const enum model_attribute order[] = {MODEL_POINTS, MODEL_COLORS, MODEL_NORMALS};
    const struct depth_settings *settings = sequence->settings;
    const struct model *result = &worker->converter.result;
    const uint64_t *size = worker->converter.frame.map->pixels.shape.size;
    const char *path = settings->output;
    // Opened only now, so that a run which gives nothing leaves an old file as it was.
    if (!sequence->records && !(sequence->records = fopen(path, "wbe"))) {
        error_errno(&worker->error, STATUS_SYSTEM, "cannot write %s", path);
        return;
    }
    const struct record record = {
        .magic = {'K', 'D', 'E', 'P'},
        .version = RECORD_VERSION,
        .flags = (settings->is_cloud ? RECORD_CLOUD : 0) | (settings->color ? RECORD_COLORS : 0) |
                 (settings->normals ? RECORD_NORMALS : 0),
        .frame = worker->number,
        .count = (uint32_t)result->count,
        .width = (uint32_t)size[1],
        .height = (uint32_t)size[0],
    };
    fwrite(&record, sizeof record, 1, sequence->records);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (result->attributes[order[i]]) {
            fwrite(result->attributes[order[i]], model_attribute_bytes[order[i]], result->count,
                   sequence->records);
        }
    }
    if (fflush(sequence->records) != 0 || ferror(sequence->records)) {
        error_errno(&worker->error, STATUS_SYSTEM, "cannot write %s",
                    sequence->records == stdout ? "to standard output" : path);
    }
}

static void write_frame(struct worker *worker)
{
    struct sequence *sequence = worker->all->user;
    char path[PATH_MAX];
    struct output output;
    if (!sequence->names.pattern[0]) {
        write_record(sequence, worker);
    } else if (!depth_names_output(&sequence->names, worker->number, path, &output,
                                   &worker->error)) {
        output.is_one_of_many = sequence->names.frames != 1;
        depth_converter_write(&worker->converter, &output, &worker->error);
    }
    sequence->empty += !worker->error.status && worker->converter.result.count == 0;
}

static void report(const struct sequence *sequence, const struct workers *workers)
{
    if (sequence->empty) {
        diagnostic_print("%" PRIu64 " of %" PRIu64 " frames gave no points", sequence->empty,
                         workers->finished);
    }
    if (workers->call->error.status && workers->finished) {
        diagnostic_print("stopped after writing %" PRIu64 " frame%s", workers->finished,
                         workers->finished == 1 ? "" : "s");
    }
}

enum status depth_sequence_run(struct invocation *call)
{
    const struct depth_settings *settings = call->settings;
    struct sequence sequence = {settings};
    if (strcmp(settings->output, "-") == 0 || strcmp(settings->output, "/dev/stdout") == 0) {
        if (isatty(STDOUT_FILENO)) {
            return command_misused(call, "records are binary; send them to a pipe or a .bin file");
        }
        sequence.records = stdout;
    }
    struct workers workers = {call, &sequence, convert_frame, write_frame};
    if (!workers_open(&workers) && !depth_names_plan(call, workers.frames, &sequence.names) &&
        !command_connect(call)) {
        workers_run(&workers);
        report(&sequence, &workers);
    }
    if (sequence.records && sequence.records != stdout && fclose(sequence.records) != 0) {
        error_errno(&call->error, STATUS_SYSTEM, "cannot write %s", settings->output);
    }
    workers_close(&workers);
    free(sequence.names.taken.items);
    return call->error.status;
}

// kiln buffer watch: each version of a name, as a line or as a file.
#include <inttypes.h>

#include "client/cli/formats/output.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/transfer.h"
#include "client/cli/support/pattern.h"
#include "client/cli/support/timestamp.h"

struct settings {
    const char *output;
    uint32_t count;
    bool newest;
    struct picture_options picture;
};

static enum status plan_output(struct invocation *call, uint64_t version, char path[PATH_MAX],
                               struct output *output)
{
    const struct settings *settings = call->settings;
    const struct pattern pattern = {settings->output, .number_mark = VERSION_MARK};
    if (!pattern_fill(&pattern, version, path, &call->error) &&
        !output_plan(output, path, &call->error)) {
        output->picture = settings->picture;
        output->is_one_of_many = settings->count != 1;
    }
    return call->error.status;
}

static enum status write_version(struct invocation *call, const kiln_snapshot *snapshot)
{
    char path[PATH_MAX];
    struct output output = {0};
    if (plan_output(call, snapshot->version, path, &output)) {
        return call->error.status;
    }
    const kiln_buffer_desc bytes = KILN_DESC(kiln_buffer_desc, .size = snapshot->desc->size);
    transfer_label(output.format == &format_raw ? &bytes : snapshot->desc, &output.array,
                   &call->error);
    output.array.data = (uint8_t *)snapshot->data;
    output_finish(&output, 1, &call->error);
    return error_within(&call->error, "version %" PRIu64, snapshot->version);
}

static enum status print_version(struct invocation *call, const kiln_snapshot *snapshot)
{
    char time[TIMESTAMP_TEXT_BYTES];
    printf("%" PRIu64 " %s %" PRIu64 " bytes\n", snapshot->version,
           timestamp_text(snapshot->changed_ns / 1000000000, time), snapshot->desc->size);
    if (fflush(stdout) != 0) {
        error_errno(&call->error, STATUS_SYSTEM, "cannot write to standard output");
    }
    return call->error.status;
}

static enum status start_watch(struct invocation *call, kiln_watch **watch)
{
    const struct settings *settings = call->settings;
    char text[NAMED_TEXT_BYTES];
    const kiln_watch_desc desc =
        KILN_DESC(kiln_watch_desc, .name = named_parse(call, call->operands.list.items[0], text),
                  .flags = (settings->newest ? KILN_WATCH_NEWEST : 0U) |
                           (settings->output ? 0U : KILN_WATCH_NO_DATA));
    if (!desc.name || command_connect(call) ||
        command_check(call, kiln_watch_create(call->client, &desc, watch))) {
        return call->error.status;
    }
    named_note_owner(call, KILN_NAMED_BUFFER, desc.name);
    return STATUS_OK;
}

static enum status run_watch(struct invocation *call)
{
    const struct settings *settings = call->settings;
    char path[PATH_MAX];
    kiln_watch *watch = NULL;
    if ((settings->output && plan_output(call, 0, path, &(struct output){0})) ||
        start_watch(call, &watch)) {
        return call->error.status;
    }
    for (uint64_t taken = 0; !settings->count || taken < settings->count; taken++) {
        const kiln_snapshot *snapshot;
        if (command_check(call, kiln_watch_next(watch, &snapshot))) {
            break;
        }
        if (snapshot->missed && !settings->newest) {
            diagnostic_print("fell behind, and missed %" PRIu64 " before version %" PRIu64,
                             snapshot->missed, snapshot->version);
        }
        if ((settings->output ? write_version : print_version)(call, snapshot)) {
            break;
        }
    }
    return call->error.status;
}

static const struct command_option options[] = {
    {"output", "FILE", parse_text, offsetof(struct settings, output),
     "write each version here; " VERSION_MARK " is its number", .letter = 'o'},
    {"count", "N", parse_count, offsetof(struct settings, count),
     "stop after N versions (default: at Ctrl-C)"},
    {"newest", NULL, parse_flag, offsetof(struct settings, newest),
     "skip to the newest version rather than fall behind"},
    PICTURE_OPTIONS(struct settings),
    {0},
};

const struct command buffer_watch_command = {
    .name = "watch",
    .operands = "NAME",
    .summary = "Follow a name: its present contents, then each later version",
    .details = "The name need not exist yet, and may be replaced. Without -o, each version is a\n"
               "line with its number, its time and its size.",
    .example = "kiln buffer watch cloud -o 'cloud-{version}.ply' --count 10",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_watch,
};

// Shows what runs report, and writes the files of --report and --trace.
#include "client/cli/debug/debugger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/core/report.h"
#include "proto/checks.h"

enum status parse_checks(const char *text, void *target, struct error *error)
{
    if (!checks_parse(text_of(text), error)) {
        error_set(error, STATUS_INVALID, "give all, or the kinds of mistake to look for");
    }
    return error->status ? error->status : parse_text(text, target, error);
}

enum status debugger_open(struct debugger *debugger, struct invocation *call,
                          const struct debug_options *options)
{
    *debugger = (struct debugger){call, options, .findings = json_array(), .notes = json_object(),
                                  .profile.keeps_events = options->trace != NULL};
    if (!debugger->findings || !debugger->notes) {
        return error_no_memory(&call->error);
    }
    if (options->report && !options->sanitize) {
        return command_misused(call, "--report would be empty without --sanitize");
    }
    const char *paths[] = {options->report, options->trace};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i]) {
            output_plan_raw(&debugger->outputs[debugger->output_count++], paths[i], &call->error);
        }
    }
    return output_check_distinct(debugger->outputs, debugger->output_count, &call->error);
}

// ---- Findings

static json_t *describe(const kiln_finding *finding)
{
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:[o, o, o], s:o, s:o}", "kind", report_string(finding->kind), "file",
        report_string(finding->file), "line", report_integer(finding->line), "kernel",
        report_string(finding->kernel), "thread", report_integer(finding->thread[0]),
        report_integer(finding->thread[1]), report_integer(finding->thread[2]), "count",
        report_integer(finding->count), "message", report_string(finding->message));
}

static bool have_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool has_lower_thread(const kiln_finding *finding, const json_t *old)
{
    for (size_t axis = 3; axis--;) {
        json_int_t other = json_integer_value(json_array_get(json_object_get(old, "thread"), axis));
        if (finding->thread[axis] != other) {
            return finding->thread[axis] < other;
        }
    }
    return false;
}

static void print_finding(const kiln_finding *finding)
{
    char count[32] = "once";
    if (finding->count > 1) {
        snprintf(count, sizeof count, "%" PRIu64 " times", finding->count);
    }
    fprintf(stderr, "%s:%u: %s: %s (kernel %s, thread %u,%u,%u, %s)\n", finding->file,
            finding->line, finding->kind, finding->message, finding->kernel, finding->thread[0],
            finding->thread[1], finding->thread[2], count);
}

static void take_finding(struct debugger *debugger, const kiln_finding *finding)
{
    json_t *added = describe(finding);
    for (size_t i = 0; added && i < json_array_size(debugger->findings); i++) {
        json_t *old = json_array_get(debugger->findings, i);
        if (have_same(old, added, "line") && have_same(old, added, "kind") &&
            have_same(old, added, "file")) {
            uint64_t before = (uint64_t)json_integer_value(json_object_get(old, "count"));
            if (has_lower_thread(finding, old)) {
                json_object_update(old, added);
            }
            report_set(old, "count", report_integer(before + finding->count),
                       &debugger->call->error);
            json_decref(added);
            return;
        }
    }
    print_finding(finding);
    report_append(debugger->findings, added, &debugger->call->error);
}

static void take_note(struct debugger *debugger, const char *note)
{
    json_t *string = report_string(note);
    const char *key = json_string_value(string);
    if (!json_object_get(debugger->notes, key)) {
        diagnostic_print("warning: %s", note);
        report_set(debugger->notes, key, json_incref(string), &debugger->call->error);
    }
    json_decref(string);
}

void debugger_take(struct debugger *debugger, const kiln_report *report)
{
    debugger->has_run = true;
    if (!report) {
        return;
    }
    fputs(report->printed, stderr);
    if (report->dropped_prints) {
        diagnostic_print("warning: printf's buffer overflowed, and %" PRIu64
                         " calls were dropped: print from fewer threads",
                         report->dropped_prints);
    }
    for (const char *const *note = report->notes; *note; note++) {
        take_note(debugger, *note);
    }
    for (const kiln_finding *const *finding = report->findings; *finding; finding++) {
        take_finding(debugger, *finding);
    }
}

// ---- Files

static void write_report(const struct debugger *debugger, FILE *stream, struct error *error)
{
    json_t *notes = json_array();
    for (void *at = json_object_iter(debugger->notes); at;
         at = json_object_iter_next(debugger->notes, at)) {
        report_append(notes, json_incref(json_object_iter_value(at)), error);
    }
    json_t *root = json_pack("{s:O, s:o}", "findings", debugger->findings, "notes", notes);
    if (json_dumpf(root, stream, JSON_INDENT(2)) || fputc('\n', stream) == EOF) {
        error_no_memory(error);
    }
    json_decref(root);
}

static void fill_output(const struct debugger *debugger, struct output *output, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        error_no_memory(error);
        return;
    }
    if (output->path == debugger->options->report) {
        write_report(debugger, stream, error);
    } else {
        profile_write_trace(&debugger->profile, stream, error);
    }
    if (fclose(stream) != 0) {
        error_no_memory(error);
    } else if (!ndarray_init(&output->array, SCALAR_UINT8, (struct shape){1, {size}}, error) &&
               !ndarray_allocate(&output->array, error)) {
        memcpy(output->array.data, text, size);
    }
    free(text);
}

enum status debugger_close(struct debugger *debugger)
{
    struct error *error = &debugger->call->error;
    struct error own = {0};
    if (debugger->has_run) {
        if (debugger->options->profile) {
            profile_print(&debugger->profile, stderr);
        }
        for (size_t i = 0; i < debugger->output_count; i++) {
            fill_output(debugger, &debugger->outputs[i], &own);
        }
        output_finish(debugger->outputs, debugger->output_count, &own);
    }
    size_t count = json_array_size(debugger->findings);
    if (own.status) {
        error_set(error, own.status, "%s", own.message);
    } else if (count) {
        error_set(error, STATUS_FINDING, "the sanitizer has %zu finding%s", count,
                  count == 1 ? "" : "s");
    }
    json_decref(debugger->findings);
    json_decref(debugger->notes);
    profile_free(&debugger->profile);
    return error->status;
}

// kiln run: one dispatch of a user's kernel, from files to files.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/debug/debugger.h"
#include "client/cli/formats/output.h"
#include "client/cli/resources/assignment.h"
#include "client/cli/resources/binding.h"
#include "client/cli/resources/shader_options.h"
#include "client/cli/resources/transfer.h"
#include "client/cli/support/clock.h"
#include "client/cli/support/watch.h"

struct settings {
    struct shader_options shader;
    struct extent threads;
    struct extent groups;
    const char *indirect;
    struct words sets;
    struct words ins;
    struct words news;
    struct words counters;
    struct words samplers;
    struct words mips;
    struct words outs;
    struct picture_options picture;
    struct debug_options debug;
    double deadline;
    bool watch;
};

struct run {
    kiln_kernel_desc desc;
    struct assignments assignments;
    const struct assignment *outs; // the last of the assignments
    struct output *outputs;        // one for each of those
    size_t output_count;
    struct words constants;
    kiln_kernel *kernel;
    struct debugger debugger;
};

static enum status read_options(struct invocation *call, struct run *run)
{
    const struct settings *settings = call->settings;
    struct assignments *all = &run->assignments;
    if (!!settings->threads.axes + !!settings->groups.axes + !!settings->indirect != 1) {
        return command_misused(call, "run needs either --threads or --groups, or --indirect");
    }
    if (assignments_parse(call, all, ASSIGNMENT_SET, &settings->sets) ||
        assignments_parse(call, all, ASSIGNMENT_IN, &settings->ins) ||
        assignments_parse(call, all, ASSIGNMENT_NEW, &settings->news) ||
        assignments_parse(call, all, ASSIGNMENT_COUNTER, &settings->counters) ||
        assignments_parse(call, all, ASSIGNMENT_SAMPLER, &settings->samplers) ||
        assignments_parse(call, all, ASSIGNMENT_MIPS, &settings->mips) ||
        assignments_parse(call, all, ASSIGNMENT_OUT, &settings->outs)) {
        return call->error.status;
    }
    size_t count = settings->outs.list.count;
    if (count == 0) {
        return STATUS_OK;
    }
    run->outputs = calloc(count, sizeof *run->outputs);
    if (!run->outputs) {
        return error_no_memory(&call->error);
    }
    run->outs = all->list.items + all->list.count - count;
    run->output_count = count;
    return STATUS_OK;
}

static enum status plan_outputs(struct run *run, struct error *error)
{
    for (size_t i = 0; i < run->output_count && !error->status; i++) {
        output_plan(&run->outputs[i], run->outs[i].text, error);
    }
    return output_check_distinct(run->outputs, run->output_count, error);
}

// Only a kernel's interface tells which names are constants, so setting one takes a second load.
static enum status load_kernel(struct invocation *call, struct run *run)
{
    struct error *error = &call->error;
    kiln_kernel_desc desc = run->desc;
    if (command_check(call, named_load_kernel(call, &desc, &run->kernel)) ||
        assignments_find_constants(&run->assignments, kiln_kernel_interface(run->kernel),
                                   &run->constants, error) ||
        run->constants.list.count == 0 || parse_list(NULL, &run->constants, error)) {
        return error->status;
    }
    kiln_kernel_destroy(run->kernel);
    desc.constants = run->constants.list.items;
    return command_check(call, named_load_kernel(call, &desc, &run->kernel));
}

// The numbers of groups are read like any buffer of uint32.
static enum status open_counts(struct invocation *call, const char *source, kiln_buffer **counts)
{
    static const kiln_field number = {"", .type = KILN_UINT32, .count = 1, .rows = 1, .columns = 1};
    static const kiln_field *const fields[] = {&number, NULL};
    static const kiln_resource numbers = {"counts", .stride = sizeof(uint32_t), .fields = fields};
    struct ndarray array = {0};
    if (source[0] == '@') {
        binding_open(call, &numbers, source + 1, counts);
    } else if (format_read_file(source, &array, &call->error) == STATUS_OK) {
        binding_upload(call, &numbers, &array, counts);
    }
    ndarray_free(&array);
    return error_within(&call->error, "--indirect");
}

static kiln_step *add_step(struct invocation *call, kiln_job *job, kiln_kernel *kernel)
{
    const struct settings *settings = call->settings;
    if (settings->indirect) {
        kiln_buffer *counts = NULL;
        open_counts(call, settings->indirect, &counts);
        return kiln_job_dispatch_indirect(job, kernel, counts, 0);
    }
    kiln_unit unit = settings->threads.axes ? KILN_THREADS : KILN_GROUPS;
    const uint32_t *size = unit == KILN_THREADS ? settings->threads.size : settings->groups.size;
    return kiln_job_dispatch(job, kernel, unit, size[0], size[1], size[2]);
}

// The uploads since `start` have waited for the GPU too, and that time counts.
static enum status set_deadline(struct invocation *call, kiln_job *job, double start)
{
    const struct settings *settings = call->settings;
    if (settings->deadline == 0) {
        return STATUS_OK;
    }
    double left = settings->deadline - (clock_seconds() - start);
    if (left <= 0) {
        return error_set(&call->error, STATUS_EXPIRED,
                         "the kernel did not run: its deadline of %g s passed first",
                         settings->deadline);
    }
    kiln_job_set_deadline(job, (uint64_t)ceil(left * 1e6));
    return STATUS_OK;
}

// A finding is no failure yet, since the outputs are still to be written.
static enum status run_job(struct invocation *call, struct run *run, kiln_job *job)
{
    struct debugger *debugger = &run->debugger;
    if (debug_options_time_steps(debugger->options)) {
        kiln_job_profile(job);
    }
    kiln_status status = kiln_job_run(job);
    if (status != KILN_FINDING && command_check(call, status)) {
        return call->error.status;
    }
    const kiln_report *report = kiln_last_report(call->client);
    debugger_take(debugger, report);
    if (report && report->step_count) {
        const char *name = kiln_kernel_interface(run->kernel)->name;
        const struct profile_event event = {
            profile_add_step(&debugger->profile, name, "", &call->error),
            .duration_ns = report->step_ns[0]};
        profile_add_event(&debugger->profile, event, &call->error);
    }
    return call->error.status;
}

static enum status dispatch(struct invocation *call, struct run *run)
{
    const kiln_interface *interface = kiln_kernel_interface(run->kernel);
    for (const char *const *warning = interface->warnings; *warning; warning++) {
        diagnostic_print_kernel_warning("", *warning);
    }
    double start = clock_seconds();
    kiln_job *job = kiln_job_create(call->client);
    if (assignments_resolve(&run->assignments, interface, &call->error) ||
        assignments_apply(call, &run->assignments, add_step(call, job, run->kernel))) {
        return call->error.status;
    }
    assignments_generate_mips(&run->assignments, job);
    if (set_deadline(call, job, start) || run_job(call, run, job)) {
        return call->error.status;
    }
    return assignments_note_counters(call, &run->assignments);
}

// A resource that the kernel does not use is written out unchanged.
static enum status pass_through(struct invocation *call, const struct assignment *source,
                                struct output *output)
{
    if (source->path) {
        return format_read_file(source->path, &output->array, &call->error);
    }
    kiln_buffer *buffer;
    if (named_open(call, source->text + 1, &buffer)) {
        return call->error.status;
    }
    return transfer_download(call, buffer, output->format == &format_raw, &output->array);
}

static enum status read_back(struct invocation *call, const struct assignment *out,
                             const struct assignment *source, struct output *output)
{
    const kiln_resource *resource = source->resource;
    if (!resource) {
        return pass_through(call, source, output);
    }
    kiln_buffer *buffer = source->buffer;
    if (out->names_mip && texture_mip(source->buffer, out->mip, &buffer, &call->error)) {
        return call->error.status;
    }
    if (output->format == &format_raw) {
        return binding_download_raw(call, resource, buffer, &output->array);
    }
    if (resource->header) {
        diagnostic_print("'%s' has %" PRIu32
                         " bytes before its elements, which only a .bin file keeps",
                         source->name, resource->header);
    }
    return binding_download(call, resource, buffer, &output->array);
}

static void free_run(struct run *run)
{
    for (size_t i = 0; i < run->constants.list.count; i++) {
        free((char *)run->constants.list.items[i]);
    }
    free(run->outputs);
    free(run->constants.list.items);
    assignments_free(&run->assignments);
}

static enum status write_outputs(struct invocation *call, struct run *run)
{
    const struct settings *settings = call->settings;
    for (size_t i = 0; i < run->output_count; i++) {
        run->outputs[i].picture = settings->picture;
        if (read_back(call, &run->outs[i], assignments_source(&run->assignments, &run->outs[i]),
                      &run->outputs[i])) {
            error_within(&call->error, "--out %s", run->outs[i].name);
            break;
        }
    }
    return output_finish(run->outputs, run->output_count, &call->error);
}

static enum status watch_input(struct invocation *call, const struct run *run, struct watch *watch,
                               const char *path)
{
    if (strcmp(path, "-") == 0) {
        return command_misused(call, "--watch cannot read standard input again");
    }
    char real[PATH_MAX];
    for (size_t i = 0; i < run->output_count && realpath(path, real); i++) {
        if (strcmp(real, run->outputs[i].target) == 0) {
            return command_misused(call, "--watch would never rest: %s is an input and an output",
                                   path);
        }
    }
    watch_add(watch, path);
    return STATUS_OK;
}

// This comes before the files are read, so that no save is missed.
static void watch_inputs(struct invocation *call, const struct run *run, struct watch *watch)
{
    const struct settings *settings = call->settings;
    if (run->desc.path) {
        watch_add(watch, run->desc.path);
        kiln_kernel_files(NULL, &run->desc, watch_add, watch); // loading reports any failure
    }
    if (settings->indirect && settings->indirect[0] != '@') {
        watch_input(call, run, watch, settings->indirect);
    }
    for (size_t i = 0; i < run->assignments.list.count; i++) {
        if (run->assignments.list.items[i].path) {
            watch_input(call, run, watch, run->assignments.list.items[i].path);
        }
    }
    if (!run->desc.path && !watch->files.count && !watch->error.status) {
        command_misused(call, "--watch has no file to watch");
    }
}

// `watch` may be NULL.
static enum status run_once(struct invocation *call, const kiln_kernel_desc *desc,
                            struct watch *watch)
{
    const struct settings *settings = call->settings;
    struct run run = {.desc = *desc};
    run.desc.sanitize = settings->debug.sanitize;
    if (debugger_open(&run.debugger, call, &settings->debug) || read_options(call, &run) ||
        plan_outputs(&run, &call->error)) {
        goto done;
    }
    if (watch) {
        watch_inputs(call, &run, watch);
    }
    if (call->error.status || command_connect(call) || load_kernel(call, &run) ||
        dispatch(call, &run)) {
        goto done;
    }
    write_outputs(call, &run);
done:
    free_run(&run);
    return debugger_close(&run.debugger);
}

// Runs, reports, and waits for a change. It returns only failures that editing a file cannot fix.
static enum status run_and_wait(struct invocation *call, const kiln_kernel_desc *desc,
                                struct watch *watch)
{
    bool has_failed = run_once(call, desc, watch);
    if (has_failed && (call->failure == EXIT_USAGE || !watch->files.count || ferror(stdout))) {
        return call->error.status;
    }
    if (has_failed) {
        diagnostic_print("%s", call->error.message);
    }
    diagnostic_print("%s; watching for changes", has_failed ? "failed" : "done");
    // A new connection for each run frees the last one's memory, and outlives the daemon's restart.
    kiln_close(call->client);
    call->client = NULL;
    call->failure = EXIT_REFUSED;
    // The fix for a failure may be a file that does not exist yet, such as an include.
    watch_wait(watch, has_failed);
    call->error = watch->error;
    return call->error.status;
}

static enum status run_kernel(struct invocation *call)
{
    struct settings *settings = call->settings;
    kiln_kernel_desc desc;
    if (shader_describe(call, &settings->shader, call->operands.list.items[0], &desc)) {
        return call->error.status;
    }
    if (!settings->watch) {
        return run_once(call, &desc, NULL);
    }
    while (!call->error.status) {
        struct watch watch;
        watch_open(&watch);
        run_and_wait(call, &desc, &watch);
        watch_close(&watch);
    }
    return call->error.status;
}

static const struct command_option options[] = {
    SHADER_OPTIONS(struct settings, "which kernel, if the file has several"),
    {"threads", "X[,Y[,Z]]", parse_extent, offsetof(struct settings, threads),
     "how many threads, rounded up to whole groups"},
    {"groups", "X[,Y[,Z]]", parse_extent, offsetof(struct settings, groups), "or how many groups"},
    {"indirect", "FILE", parse_text, offsetof(struct settings, indirect),
     "or take those from a file, or from @BUFFER"},
    {"set", "NAME=V[,V...]", parse_list, offsetof(struct settings, sets),
     "set a parameter or a specialisation constant"},
    {"in", "NAME=FILE", parse_list, offsetof(struct settings, ins),
     "upload a file; NAME=@BUFFER binds a named one"},
    {"new", "NAME=SIZE", parse_list, offsetof(struct settings, news),
     "make zeros: COUNT elements, or WxH[xD] texels"},
    {"counter", "NAME=N", parse_list, offsetof(struct settings, counters),
     "start a buffer's counter at N"},
    {"sampler", "NAME=STATE", parse_list, offsetof(struct settings, samplers),
     "such as point_repeat, for a sampler or a texture"},
    {"mips", "NAME", parse_list, offsetof(struct settings, mips),
     "give a texture all its mip levels, by averaging"},
    {"out", "NAME=FILE", parse_list, offsetof(struct settings, outs),
     "write a resource after the run; - prints text"},
    PICTURE_OPTIONS(struct settings),
    DEBUG_OPTIONS(struct settings),
    {"deadline", "SECONDS", parse_seconds, offsetof(struct settings, deadline),
     "do not run if the GPU is not free by then"},
    {"watch", NULL, parse_flag, offsetof(struct settings, watch),
     "run again when the shader or an input is saved"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "FILE|@KERNEL",
    .summary = "Run one kernel from an HLSL, GLSL or SPIR-V file, or a named one",
    .details = "NAME is a variable's name. In GLSL it is a block's instance name, its block\n"
               "name, its only member's name, or SET.BINDING. Arrays are converted to the\n"
               "kernel's types, and records are matched to a struct by field name; .bin files\n"
               "are taken as they are. Give a matrix row by row. A parameter that is not set is\n"
               "zero. A texture's SIZE or FILE may end in a format, as in 640x480:rgba8.\n"
               "In --in and --out, NAME.mip2 is one level of it. NAME[1] is one of an array.",
    .example = "kiln run axpy.comp --threads 1000 --set a=2.5 --set n=1000 \\\n"
               "      --in x=x.npy --new y=1000 --out y=y.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_kernel,
};

// kiln run: one dispatch of a user's kernel, from files to files.
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/assignment.h"
#include "client/cli/binding.h"
#include "client/cli/output.h"
#include "client/cli/transfer.h"

struct settings {
    const char *kernel;
    struct extent threads;
    struct extent groups;
    struct words defines;
    struct words include_paths;
    struct words sets;
    struct words ins;
    struct words news;
    struct words outs;
};

struct run {
    struct assignments assignments;
    const struct assignment *outs; // the last of the assignments
    struct output *outputs;        // one for each of those
    size_t output_count;
    struct words constants;
    kiln_kernel *kernel;
};

static enum status read_options(struct invocation *call, struct run *run)
{
    const struct settings *settings = call->settings;
    struct assignments *all = &run->assignments;
    if (!settings->threads.axes == !settings->groups.axes) {
        return command_misused(call, "run needs either --threads or --groups");
    }
    if (assignments_parse(call, all, ASSIGNMENT_SET, &settings->sets) ||
        assignments_parse(call, all, ASSIGNMENT_IN, &settings->ins) ||
        assignments_parse(call, all, ASSIGNMENT_NEW, &settings->news) ||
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
        struct output *output = &run->outputs[i];
        output_plan(output, run->outs[i].text, error);
        for (size_t j = 0; j < i && output->kind == OUTPUT_FILE; j++) {
            if (strcmp(output->target, run->outputs[j].target) == 0) {
                error_set(error, STATUS_INVALID, "--out %s and --out %s would both write %s",
                          run->outs[j].name, run->outs[i].name, output->path);
            }
        }
    }
    return error->status;
}

// Only a kernel's interface tells which names are constants, so setting one takes a second load.
static enum status load_kernel(struct invocation *call, struct run *run)
{
    struct settings *settings = call->settings;
    struct error *error = &call->error;
    // libkiln's lists end in NULL.
    if (parse_list(NULL, &settings->defines, error) ||
        parse_list(NULL, &settings->include_paths, error)) {
        return error->status;
    }
    kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .path = call->operands.list.items[0], .entry = settings->kernel,
                  .defines = settings->defines.list.items,
                  .include_paths = settings->include_paths.list.items);
    if (command_check(call, kiln_kernel_load(call->client, &desc, &run->kernel)) ||
        assignments_find_constants(&run->assignments, kiln_kernel_interface(run->kernel),
                                   &run->constants, error) ||
        run->constants.list.count == 0 || parse_list(NULL, &run->constants, error)) {
        return error->status;
    }
    kiln_kernel_destroy(run->kernel);
    desc.constants = run->constants.list.items;
    return command_check(call, kiln_kernel_load(call->client, &desc, &run->kernel));
}

static enum status dispatch(struct invocation *call, struct run *run)
{
    const struct settings *settings = call->settings;
    const kiln_interface *interface = kiln_kernel_interface(run->kernel);
    for (const char *const *warning = interface->warnings; *warning; warning++) {
        command_note("warning: %s", *warning);
    }
    kiln_unit unit = settings->threads.axes ? KILN_THREADS : KILN_GROUPS;
    const uint32_t *size = unit == KILN_THREADS ? settings->threads.size : settings->groups.size;
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_dispatch(job, run->kernel, unit, size[0], size[1], size[2]);
    if (assignments_resolve(&run->assignments, interface, &call->error) ||
        assignments_apply(call, &run->assignments, step)) {
        return call->error.status;
    }
    return command_check(call, kiln_job_run(job));
}

// What the kernel does not use comes out as it went in.
static enum status pass_through(struct invocation *call, const char *input, struct output *output)
{
    if (input[0] != '@') {
        return format_read_file(input, &output->array, &call->error);
    }
    kiln_buffer *buffer;
    if (command_check(call, kiln_buffer_open(call->client, input + 1, &buffer))) {
        return call->error.status;
    }
    return transfer_download(call, buffer, output->format == &format_raw, &output->array);
}

static enum status read_back(struct invocation *call, const struct assignment *source,
                             struct output *output)
{
    const kiln_resource *resource = source->resource;
    if (!resource) {
        return pass_through(call, source->text, output);
    }
    if (output->format == &format_raw) {
        return transfer_download(call, source->buffer, true, &output->array);
    }
    if (resource->header) {
        command_note("'%s' has %" PRIu32 " bytes before its elements, which only a .bin file keeps",
                     source->name, resource->header);
    }
    return binding_download(call, resource, source->buffer, &output->array);
}

static void free_run(struct run *run)
{
    for (size_t i = 0; i < run->output_count; i++) {
        ndarray_free(&run->outputs[i].array);
    }
    for (size_t i = 0; i < run->constants.list.count; i++) {
        free((char *)run->constants.list.items[i]);
    }
    free(run->outputs);
    free(run->constants.list.items);
    assignments_free(&run->assignments);
}

static enum status run_kernel(struct invocation *call)
{
    struct run run = {0};
    if (read_options(call, &run) || plan_outputs(&run, &call->error) || command_connect(call) ||
        load_kernel(call, &run) || dispatch(call, &run)) {
        goto done;
    }
    for (size_t i = 0; i < run.output_count; i++) {
        if (read_back(call, assignments_source(&run.assignments, &run.outs[i]), &run.outputs[i])) {
            error_within(&call->error, "--out %s", run.outs[i].name);
            goto done;
        }
    }
    output_write(run.outputs, run.output_count, &call->error);
done:
    free_run(&run);
    return call->error.status;
}

static const struct command_option options[] = {
    {"kernel", "NAME", parse_text, offsetof(struct settings, kernel),
     "which kernel, if the file has several"},
    {"threads", "X[,Y[,Z]]", parse_extent, offsetof(struct settings, threads),
     "how many threads, rounded up to whole groups"},
    {"groups", "X[,Y[,Z]]", parse_extent, offsetof(struct settings, groups), "or how many groups"},
    {"define", "NAME[=TEXT]", parse_list, offsetof(struct settings, defines), "define a macro",
     .letter = 'D'},
    {"include", "DIR", parse_list, offsetof(struct settings, include_paths),
     "also look here for included files", .letter = 'I'},
    {"set", "NAME=V[,V...]", parse_list, offsetof(struct settings, sets),
     "set a parameter or a specialisation constant"},
    {"in", "NAME=FILE", parse_list, offsetof(struct settings, ins),
     "upload a file; NAME=@BUFFER binds a named buffer"},
    {"new", "NAME=COUNT", parse_list, offsetof(struct settings, news),
     "make a buffer of COUNT zeroed elements"},
    {"out", "NAME=FILE", parse_list, offsetof(struct settings, outs),
     "write a buffer after the run; - prints text"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Run one kernel from a GLSL or SPIR-V file",
    .details = "NAME is a block's instance name, its block name, its only member's name, or\n"
               "SET.BINDING. Arrays are converted to the kernel's types, and records are matched\n"
               "to a struct by field name; .bin files are taken as they are. Give a matrix row\n"
               "by row. A parameter that is not set is zero.",
    .example = "kiln run axpy.comp --threads 1000 --set a=2.5 --set n=1000 \\\n"
               "      --in x=x.npy --new y=1000 --out y=y.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_kernel,
};

// kiln inspect: compiles each kernel of a file, and shows what it takes.
#include <stdlib.h>
#include <string.h>

#include "client/cli/core/report.h"
#include "client/cli/resources/describe.h"
#include "client/cli/resources/shader_options.h"

struct settings {
    struct shader_options shader;
    bool json;
};

struct inspection {
    struct invocation *call;
    kiln_kernel_desc desc;
    ARRAY(char *) names;
    size_t failures;
    json_t *report; // with --json
    json_t *kernels;
};

static void add_name(void *user, const char *name)
{
    struct inspection *inspection = user;
    char *copy = array_reserve(&inspection->names, 1) ? strdup(name) : NULL;
    if (!copy) {
        error_no_memory(&inspection->call->error);
        return;
    }
    inspection->names.items[inspection->names.count++] = copy;
}

static enum status find_names(struct inspection *inspection)
{
    struct invocation *call = inspection->call;
    const kiln_kernel_desc *desc = &inspection->desc;
    if (desc->entry) {
        add_name(inspection, desc->entry);
    } else {
        command_check(call, kiln_kernel_entries(call->client, desc, add_name, inspection));
    }
    if (inspection->names.count == 0) {
        error_set(&call->error, STATUS_BAD_SHADER, "%s has no kernel",
                  call->operands.list.items[0]);
    }
    return call->error.status;
}

static void show_failure(struct inspection *inspection, const char *name, const char *message)
{
    inspection->failures++;
    if (inspection->report) {
        report_append(
            inspection->kernels,
            json_pack("{so so}", "name", report_string(name), "error", report_string(message)),
            &inspection->call->error);
    } else {
        printf("%s: failed\n", name);
        fflush(stdout);
    }
    diagnostic_print("kernel %s: %s", name, message);
}

static void show_kernel(struct inspection *inspection, const kiln_interface *interface)
{
    if (inspection->report) {
        report_append(inspection->kernels, describe_json(interface), &inspection->call->error);
        return;
    }
    describe_print(interface);
    fflush(stdout);
    for (const char *const *warning = interface->warnings; *warning; warning++) {
        diagnostic_print_kernel_warning("", *warning);
    }
}

static void inspect_kernel(struct inspection *inspection, const char *name)
{
    struct invocation *call = inspection->call;
    kiln_kernel_desc desc = inspection->desc;
    desc.entry = name;
    kiln_kernel *kernel;
    kiln_status status = named_load_kernel(call, &desc, &kernel);
    if (status == KILN_OK) {
        show_kernel(inspection, kiln_kernel_interface(kernel));
    } else if (status == KILN_UNREACHABLE) {
        command_check(call, status);
    } else {
        show_failure(inspection, name, kiln_message(call->client));
    }
    kiln_kernel_destroy(kernel);
}

static void inspect_file(struct inspection *inspection)
{
    struct error *error = &inspection->call->error;
    find_names(inspection);
    for (size_t i = 0; i < inspection->names.count && !error->status; i++) {
        if (i && !inspection->report) {
            putchar('\n');
        }
        inspect_kernel(inspection, inspection->names.items[i]);
    }
    if (inspection->failures) {
        error_set(error, STATUS_BAD_SHADER, "%zu of %zu kernels failed", inspection->failures,
                  inspection->names.count);
    }
    if (inspection->report) {
        if (error->status) {
            json_object_set_new(inspection->report, "error", report_string(error->message));
        }
        json_dumpf(inspection->report, stdout, JSON_INDENT(2));
        putchar('\n');
    }
}

static enum status run_inspect(struct invocation *call)
{
    struct settings *settings = call->settings;
    struct inspection inspection = {.call = call};
    if (shader_describe(call, &settings->shader, call->operands.list.items[0], &inspection.desc) ||
        command_connect(call)) {
        return call->error.status;
    }
    if (settings->json && !(inspection.report = json_pack("{s[]}", "kernels"))) {
        return error_no_memory(&call->error);
    }
    inspection.kernels = json_object_get(inspection.report, "kernels");
    inspect_file(&inspection);
    for (size_t i = 0; i < inspection.names.count; i++) {
        free(inspection.names.items[i]);
    }
    free(inspection.names.items);
    json_decref(inspection.report);
    return call->error.status;
}

static const struct command_option options[] = {
    SHADER_OPTIONS(struct settings, "only this kernel"),
    {"json", NULL, parse_flag, offsetof(struct settings, json), "print JSON"},
    {0},
};

const struct command inspect_command = {
    .name = "inspect",
    .operands = "FILE|@NAME",
    .summary = "Compile a file's kernels, and show what each takes",
    .details = "FILE is HLSL, GLSL or SPIR-V, and @NAME is a named kernel. Every kernel is\n"
               "tried, and the exit status is 1 if any fails. Strides and offsets are in bytes.",
    .example = "kiln inspect Boids.compute",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_inspect,
};

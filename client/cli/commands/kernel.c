// kiln kernel: shaders that the daemon keeps under a name.
#include <stdio.h>

#include "client/cli/core/report.h"
#include "client/cli/resources/shader_options.h"

struct add_settings {
    struct shader_options shader;
};

static enum status run_add(struct invocation *call)
{
    struct add_settings *settings = call->settings;
    const char *name = call->operands.list.items[0];
    const char *path = call->operands.list.items[1];
    if (path[0] == '@') {
        return command_misused(call, "add needs a file, and '%s' is a named kernel", path);
    }
    kiln_kernel_desc desc;
    if (shader_describe(call, &settings->shader, path, &desc) || command_connect(call)) {
        return call->error.status;
    }
    return command_check(call, kiln_kernel_publish(call->client, &desc, name));
}

static void print_kernel(const kiln_named *named)
{
    report_text(named->file ? named->file : "");
}

static void describe_kernel(const kiln_named *named, json_t *object, struct error *error)
{
    report_set(object, "file", report_string(named->file), error);
}

static const struct named_type kernel_type = {KILN_NAMED_KERNEL, print_kernel, describe_kernel};

static const struct command_option add_options[] = {
    SHADER_OPTIONS(struct add_settings, "only this kernel of the file"),
    {0},
};

static const struct command add_command = {
    .name = "add",
    .operands = "NAME FILE",
    .summary = "Keep a shader under a name, replacing what had the name",
    .details = "FILE is HLSL, GLSL or SPIR-V, and must compile. It is kept whole, with all its\n"
               "kernels, its includes and these macros.",
    .example = "kiln kernel add blur Blur.compute -D RADIUS=4",
    .options = add_options,
    .settings_size = sizeof(struct add_settings),
    .run = run_add,
};

static const struct command list_command = {
    .name = "list",
    .summary = "List your named kernels, and those shared with you",
    .example = "kiln kernel list",
    .options = report_options,
    .settings_size = sizeof(struct report_settings),
    .context = &kernel_type,
    .run = named_run_list,
};

static const struct command remove_command = {
    .name = "rm",
    .operands = "NAME",
    .summary = "Remove a named kernel",
    .example = "kiln kernel rm blur",
    .context = &kernel_type,
    .run = named_run_remove,
};

static const struct command_option share_options[] = {
    SHARE_OPTIONS,
    {0},
};

static const struct command share_command = {
    .name = "share",
    .operands = "NAME",
    .summary = "Let another user or a token run a named kernel",
    .example = "kiln kernel share blur --with token:camera",
    .options = share_options,
    .settings_size = sizeof(struct share_settings),
    .context = &kernel_type,
    .run = named_run_share,
};

static const struct command *const commands[] = {
    &add_command, &list_command, &remove_command, &share_command, NULL,
};

const struct command kernel_command = {
    .name = "kernel",
    .summary = "Keep shaders in the daemon under a name",
    .details = "A named kernel is yours alone until you share it, and is kept on disk. Write\n"
               "@NAME for it in 'kiln run', 'kiln inspect' and job files.",
    .example = "kiln kernel add blur Blur.compute",
    .subcommands = commands,
};

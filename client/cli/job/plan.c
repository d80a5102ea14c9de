// Takes a job file through the stages of loading, and owns their memory.
#include "client/cli/job/plan.h"

#include <stdarg.h>
#include <stdlib.h>

#include "client/cli/job/shader.h"
#include "client/cli/job/step.h"

static void *own(struct plan *plan, void *memory)
{
    if (!memory || !array_reserve(&plan->owned, 1)) {
        free(memory);
        error_no_memory(plan->error);
        return NULL;
    }
    return plan->owned.items[plan->owned.count++] = memory;
}

void *plan_allocate(struct plan *plan, size_t count, size_t size)
{
    return own(plan, calloc(count ? count : 1, size));
}

char *plan_print(struct plan *plan, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return own(plan, length < 0 ? NULL : text);
}

const char *plan_path(struct plan *plan, const char *folder, const struct node *node)
{
    const char *path = node_text(node, plan->error);
    if (path[0] == '/' || strcmp(path, "-") == 0) {
        return path;
    }
    if (folder) {
        return plan_print(plan, "%s/%s", folder, path);
    }
    const char *file = plan->root.key;
    const char *slash = strrchr(file, '/');
    return plan_print(plan, "%.*s%s", slash ? (int)(slash + 1 - file) : 0, file, path);
}

enum status plan_check(struct plan *plan, const struct node *node, kiln_status status)
{
    if (status && !plan->error->status) {
        command_check(plan->call, status);
        node_blame(node, plan->error);
    }
    return plan->error->status;
}

static enum status read_top(struct plan *plan)
{
    const struct node *root = &plan->root;
    struct error *error = plan->error;
    node_check_keys(root, "shaders resources set frames timestep seed setup steps finish", error);
    plan->frames = node_whole(node_member(root, "frames"), 0, UINT32_MAX, 1, error);
    plan->timestep = node_real(node_member(root, "timestep"), 1.0 / 60, error);
    plan->seed = node_whole(node_member(root, "seed"), 0, INT64_MAX, 0, error);
    if (plan->timestep < 0) {
        node_expected(node_member(root, "timestep"), "0 or more seconds", error);
    }
    node_count(node_member(root, "set"), JSON_OBJECT, error);
    const char *frames = plan->options->frames;
    if (frames && !error->status && parse_whole(frames, 0, UINT32_MAX, &plan->frames, error)) {
        plan->call->failure = EXIT_USAGE;
        error_within(error, "--frames");
    }
    return error->status;
}

enum status plan_load(struct plan *plan, struct invocation *call, const char *path)
{
    *plan = (struct plan){call, &call->error, call->settings};
    if (settings_parse_overrides(plan) || node_load(path, &plan->root, plan->error) ||
        read_top(plan) || shaders_parse(plan) || resources_parse(plan) || steps_parse(plan) ||
        command_connect(call) || steps_link(plan) || settings_check_known(plan) ||
        resources_make(plan) || steps_complete(plan)) {
        return plan->error->status;
    }
    return STATUS_OK;
}

void plan_free(struct plan *plan)
{
    shaders_free(plan);
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        free(plan->all_steps.items[i]->bindings.items);
        free(plan->all_steps.items[i]->settings.list.items);
    }
    for (size_t i = 0; i < plan->overrides.count; i++) {
        free(plan->overrides.items[i].values.numbers.items);
    }
    for (size_t i = 0; i < plan->owned.count; i++) {
        free(plan->owned.items[i]);
    }
    free(plan->all_steps.items);
    free(plan->overrides.items);
    free(plan->owned.items);
    node_free(&plan->root);
}

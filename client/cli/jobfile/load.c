// Takes a job file through the stages of loading, and frees what they allocate.
#include "client/cli/jobfile/load.h"

#include <stdlib.h>

#include "client/cli/jobfile/parameter.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/jobfile/shader.h"
#include "client/cli/jobfile/step.h"

static enum status read_top(struct plan *plan)
{
    const struct node *root = &plan->root;
    struct error *error = plan->error;
    node_check_keys(root, "shaders resources set on frames timestep seed setup steps finish",
                    error);
    plan->frames = node_whole(node_member(root, "frames"), 0, UINT32_MAX,
                              node_member(root, "on") ? 0 : 1, error);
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

static enum status read_trigger(struct plan *plan)
{
    const struct node *on = node_member(&plan->root, "on");
    const struct reference trigger = on ? resources_refer(plan, on) : (struct reference){0};
    plan->on = trigger.resource;
    if (plan->on && (trigger.counter || !(node_member(plan->on->node, "named") ||
                                          node_member(plan->on->node, "publish")))) {
        node_fail(on, plan->error,
                  "frames follow a name's versions, so this takes a resource that has 'named' or "
                  "'publish'");
    }
    return plan->error->status;
}

enum status plan_load(struct plan *plan, struct invocation *call, const char *path)
{
    *plan = (struct plan){call, &call->error, call->settings};
    if (parameters_parse_overrides(plan) || node_load(path, &plan->root, plan->error) ||
        read_top(plan) || shaders_parse(plan) || resources_parse(plan) || steps_parse(plan) ||
        read_trigger(plan) || (!call->client && command_connect(call)) || steps_link(plan) ||
        parameters_check_known(plan) || resources_create(plan) || steps_complete(plan)) {
        return plan->error->status;
    }
    return STATUS_OK;
}

void plan_release(struct plan *plan)
{
    for (size_t i = 0; i < plan->shader_count; i++) {
        for (size_t j = 0; j < plan->shaders[i].kernels.count; j++) {
            kiln_kernel_destroy(plan->shaders[i].kernels.items[j].kernel);
        }
    }
    for (size_t i = 0; i < plan->resource_count; i++) {
        const struct resource *resource = &plan->resources[i];
        kiln_buffer_destroy(resource->buffer);
        kiln_buffer_destroy(resource->point_colors);
        kiln_buffer_destroy(resource->normals);
        kiln_buffer_destroy(resource->triangles);
    }
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        const struct step *step = plan->all_steps.items[i];
        kiln_buffer_destroy(step->pattern);
        if (step->readback) {
            kiln_buffer_destroy(step->readback->converted);
            kiln_buffer_destroy(step->readback->snapshot);
        }
    }
}

void plan_free(struct plan *plan)
{
    shaders_free(plan);
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        free(plan->all_steps.items[i]->bindings.items);
        free(plan->all_steps.items[i]->parameters.list.items);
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

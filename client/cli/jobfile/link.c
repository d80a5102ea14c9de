// Ties the steps of a job file to kernels, whose variables give the resources their types.
#include <string.h>

#include "client/cli/array/interface.h"
#include "client/cli/jobfile/parameter.h"
#include "client/cli/jobfile/resource.h"
#include "client/cli/jobfile/shader.h"
#include "client/cli/jobfile/step.h"

// `variable` is NULL for a built-in.
static enum status add_binding(struct step *step, const char *name, const kiln_resource *variable,
                               struct reference to, const struct node *node, struct error *error)
{
    if (!to.resource || (variable && !to.counter &&
                         resource_bind(to.resource, variable, node, error) != STATUS_OK)) {
        return error->status;
    }
    return APPEND(&step->bindings, error, (struct step_binding){name, to, variable});
}

static bool is_bound(const struct step *step, const kiln_resource *variable)
{
    for (size_t i = 0; i < step->bindings.count; i++) {
        if (step->bindings.items[i].name == variable->name) {
            return true;
        }
    }
    return false;
}

static enum status bind_stated(struct plan *plan, struct step *step, const struct node *node)
{
    struct error *error = plan->error;
    if (!step->kernel) {
        return add_binding(step, node->key, NULL, resources_refer(plan, node), node, error);
    }
    const kiln_interface *interface = kiln_kernel_interface(step->kernel);
    const kiln_resource *variable = interface_resource(interface, node->key);
    if (!variable && interface_ignores(interface, node->key)) {
        resources_refer(plan, node);
        return error->status;
    }
    if (!variable) {
        struct choices choices = {node->key};
        for (const kiln_resource *const *each = interface->resources; *each; each++) {
            choices_add(&choices, (*each)->name);
        }
        return node_fail_unknown(&choices, "variable", node, error);
    }
    if (variable->kind == KILN_SAMPLER) {
        return node_fail(node, error, "a sampler goes in 'set', by a name such as point_repeat");
    }
    if (is_bound(step, variable)) {
        return node_fail(node, error, "'%s' is bound twice", variable->name);
    }
    return add_binding(step, variable->name, variable, resources_refer(plan, node), node, error);
}

static enum status bind_by_name(struct plan *plan, struct step *step, const kiln_resource *variable)
{
    if (variable->kind == KILN_SAMPLER || is_bound(step, variable)) {
        return STATUS_OK;
    }
    struct reference to = {resources_find(plan, variable->name)};
    for (const char *const *alias = variable->aliases; *alias && !to.resource; alias++) {
        to.resource = resources_find(plan, *alias);
    }
    if (!to.resource && variable->kind != KILN_UNIFORM_BLOCK) {
        return node_fail(step->node, plan->error,
                         "the kernel uses '%s', which is not bound; add a resource of that name, "
                         "or give one in 'bind'",
                         variable->name);
    }
    return add_binding(step, variable->name, variable, to, step->node, plan->error);
}

static enum status link_step(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    if (step->kind == STEP_RUN && !(step->kernel = shaders_kernel(plan, step->verb))) {
        return error->status;
    }
    const kiln_interface *interface = step->kernel ? kiln_kernel_interface(step->kernel) : NULL;
    const struct node *bind = node_member(step->node, "bind");
    for (size_t i = 0; i < node_count(bind, JSON_OBJECT, error) && !error->status; i++) {
        bind_stated(plan, step, &bind->children[i]);
    }
    for (size_t i = 0; interface && interface->resources[i] && !error->status; i++) {
        bind_by_name(plan, step, interface->resources[i]);
    }
    if (error->status) {
        return error->status;
    }
    for (size_t i = 0;
         !step->kernel && strcmp(step->builtin, "draw") == 0 && i < step->bindings.count; i++) {
        const struct step_binding *binding = &step->bindings.items[i];
        binding->to.resource->drawn |= strcmp(binding->name, "positions") == 0;
    }
    return parameters_gather(plan, node_member(step->node, "set"), interface, &step->parameters);
}

// Textures that are swapped must be alike, so one need not repeat what the other states.
static bool share_texture_choice(struct resource *target, const struct resource *source)
{
    struct texture_choice *choice = &target->choice;
    bool takes_format = !choice->format && source->choice.format && choice->size.axes;
    bool takes_sampler = !choice->sampler && source->choice.sampler;
    bool takes_mips = !choice->mips && source->choice.mips;
    choice->format = takes_format ? source->choice.format : choice->format;
    choice->sampler = takes_sampler ? source->choice.sampler : choice->sampler;
    choice->mips = takes_mips ? source->choice.mips : choice->mips;
    return takes_format || takes_sampler || takes_mips;
}

// Shares types between the two resources of a swap or a copy. Returns whether either one changed.
static bool share_type(const struct step *step)
{
    struct resource *from = step->from.resource;
    struct resource *to = step->to.resource;
    if (!from || !to || step->from.counter || step->to.counter) {
        return false;
    }
    if (step->kind == STEP_SWAP && from->appended != to->appended) {
        from->appended = to->appended = true;
        return true;
    }
    if (step->kind == STEP_SWAP &&
        (share_texture_choice(from, to) || share_texture_choice(to, from))) {
        return true;
    }
    return resource_inherit(to, from) || resource_inherit(from, to);
}

enum status steps_link(struct plan *plan)
{
    for (size_t i = 0; i < plan->all_steps.count && !plan->error->status; i++) {
        struct step *step = plan->all_steps.items[i];
        if (step->kind == STEP_RUN || step->kind == STEP_BUILTIN) {
            link_step(plan, step);
        }
    }
    for (bool changed = true; changed && !plan->error->status;) {
        changed = false;
        for (size_t i = 0; i < plan->all_steps.count; i++) {
            changed |= share_type(plan->all_steps.items[i]);
        }
    }
    return plan->error->status;
}

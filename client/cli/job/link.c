// Ties the steps of a job file to kernels, and then to the resources as they were made.
#include <inttypes.h>

#include "client/cli/binding.h"
#include "client/cli/interface.h"
#include "client/cli/job/choices.h"
#include "client/cli/job/contents.h"
#include "client/cli/job/reading.h"
#include "client/cli/job/shader.h"
#include "proto/texel.h"

enum {
    DESCRIPTION_BYTES = 128,
};

// `variable` is NULL for a built-in.
static enum status add_binding(struct step *step, const char *name, const kiln_resource *variable,
                               struct reference to, const struct node *node, struct error *error)
{
    if (!to.resource || (variable && !to.counter &&
                         resource_bind(to.resource, variable, node, error) != STATUS_OK)) {
        return error->status;
    }
    struct step_binding *binding = array_push(&step->bindings);
    if (!binding) {
        return error_no_memory(error);
    }
    *binding = (struct step_binding){name, to};
    return STATUS_OK;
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
        return choices_fail(&choices, "variable", node, error);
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
    return settings_gather(plan, node_member(step->node, "set"), interface, &step->settings);
}

// Textures that are swapped must be alike, so one need not repeat what the other states.
static bool share_look(struct resource *heir, const struct resource *source)
{
    struct texture_choice *choice = &heir->choice;
    bool takes_format = !choice->format && source->choice.format && choice->size.axes;
    bool takes_sampler = !choice->sampler && source->choice.sampler;
    choice->format = takes_format ? source->choice.format : choice->format;
    choice->sampler = takes_sampler ? source->choice.sampler : choice->sampler;
    return takes_format || takes_sampler;
}

// Returns whether either resource learnt something from the other.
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
    if (step->kind == STEP_SWAP && (share_look(from, to) || share_look(to, from))) {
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

// Two resources can be swapped if this says the same of both.
static void describe(const struct resource *resource, char text[DESCRIPTION_BYTES])
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    const char *format = desc->format ? desc->format : "";
    if (desc->texture) {
        snprintf(text, DESCRIPTION_BYTES,
                 "%" PRIu32 "x%" PRIu32 "x%" PRIu32 " texels of %s (%s, %s)", desc->extent[0],
                 desc->extent[1], desc->extent[2], format,
                 texture_kind_name((enum texture_kind)desc->texture),
                 desc->sampler ? desc->sampler : "linear_clamp");
    } else {
        snprintf(text, DESCRIPTION_BYTES,
                 "%" PRIu64 " elements of %" PRIu32 " bytes%s%s, %" PRIu64 " in all",
                 resource->count, resource->element->stride, format[0] ? " in " : "", format,
                 desc->size);
    }
}

static enum status check_swap(const struct step *step, struct error *error)
{
    char texts[2][DESCRIPTION_BYTES];
    describe(step->from.resource, texts[0]);
    describe(step->to.resource, texts[1]);
    if (strcmp(texts[0], texts[1]) != 0) {
        node_fail(step->verb, error, "these must be alike, but '%s' has %s, and '%s' has %s",
                  step->from.resource->node->key, texts[0], step->to.resource->node->key, texts[1]);
    }
    return error->status;
}

static enum status size_by_resource(struct step *step, struct error *error)
{
    const struct resource *resource = step->from.resource;
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    if (resource->count > UINT32_MAX) {
        return node_fail(step->node, error, "an axis takes at most 2^32 - 1 threads");
    }
    step->size[0] = (uint32_t)resource->count;
    for (size_t axis = 0; desc->texture && axis < 3; axis++) {
        step->size[axis] = desc->extent[axis] ? desc->extent[axis] : 1;
    }
    return STATUS_OK;
}

// Whether the buffer's elements would be one word over and over, if each were this array's one.
static bool find_word(struct step *step, const struct ndarray *one)
{
    const struct resource *resource = step->to.resource;
    size_t size = ndarray_bytes(one);
    if (resource->element->header || size != resource->element->stride || size % 4) {
        return false;
    }
    memcpy(&step->word, one->data, sizeof step->word);
    return memcmp(one->data, one->data + 4, size - 4) == 0;
}

static enum status complete_fill(struct plan *plan, struct step *step)
{
    struct error *error = plan->error;
    const struct resource *resource = step->to.resource;
    const struct node *value = node_member(step->node, "value");
    const kiln_buffer_desc *desc = kiln_buffer_describe(resource->buffer);
    if (step->to.counter) {
        step->word = (uint32_t)node_whole(value, 0, UINT32_MAX, 0, error);
        return error->status;
    }
    if (desc->texture) {
        return resource_colour(value, step->colour, error);
    }
    if (!value) {
        if (desc->size % 4) {
            binding_create(plan->call, resource->element, resource->count, &step->pattern);
        }
        return node_blame(step->node, error);
    }
    struct ndarray one = {0};
    struct ndarray all = {0};
    if (!contents_fill(value, resource->element, 1, &one, error) && !find_word(step, &one) &&
        !contents_fill(value, resource->element, resource->count, &all, error)) {
        binding_upload(plan->call, resource->element, &all, &step->pattern);
        node_blame(value, error);
    }
    ndarray_free(&one);
    ndarray_free(&all);
    return error->status;
}

// The type that a built-in takes an argument for, or NULL if any will do.
static const char *wanted_type(const struct step *step, const char *argument)
{
    const char *builtin = step->builtin;
    const char *type = "float32";
    for (size_t i = 0; i < step->settings.list.count; i++) {
        const struct setting *setting = &step->settings.list.items[i];
        if (setting->kind == SETTING_TEXT && strcmp(setting->name, "type") == 0) {
            type = setting->text;
        }
    }
    if (strcmp(builtin, "sum") == 0 && strcmp(argument, "result") == 0 && type[0] != 'f') {
        return type[0] == 'u' ? "uint64" : "int64";
    }
    if (strcmp(argument, "positions") == 0 || strcmp(argument, "colors") == 0) {
        return "float32";
    }
    static const char *const typed[] = {"input", "output", "result", "a", "b"};
    for (size_t i = 0; i < COUNT_OF(typed) && strcmp(builtin, "compact") != 0; i++) {
        if (strcmp(argument, typed[i]) == 0) {
            return type;
        }
    }
    return strcmp(argument, "c") == 0 ? "float32" : NULL;
}

// The daemon sees only bytes, and would add up integers as floats without a word.
static enum status check_types(const struct step *step, struct error *error)
{
    for (size_t i = 0; i < step->bindings.count; i++) {
        const struct step_binding *binding = &step->bindings.items[i];
        const struct resource *resource = binding->to.resource;
        const kiln_resource *element = resource->element;
        const char *wanted = wanted_type(step, binding->name);
        if (!wanted || binding->to.counter || !element || element->raw || !element->fields[0] ||
            element->fields[1]) {
            continue;
        }
        const char *held = kiln_type_name(element->fields[0]->type);
        if (strcmp(held, wanted) != 0) {
            return node_fail(step->node, error,
                             "'%s' holds %s, but this step takes its '%s' as %s; state the 'type' "
                             "of the resource, or set the step's",
                             resource->node->key, held, binding->name, wanted);
        }
    }
    return STATUS_OK;
}

enum status steps_complete(struct plan *plan)
{
    for (size_t i = 0; i < plan->all_steps.count && !plan->error->status; i++) {
        struct step *step = plan->all_steps.items[i];
        if (step->kind == STEP_RUN && step->from.resource && !step->indirect) {
            size_by_resource(step, plan->error);
        } else if (step->kind == STEP_BUILTIN) {
            check_types(step, plan->error);
        } else if (step->kind == STEP_SWAP) {
            check_swap(step, plan->error);
        } else if (step->kind == STEP_FILL) {
            complete_fill(plan, step);
        } else if (step->kind == STEP_READ) {
            reading_complete(plan, step);
        }
    }
    return plan->error->status;
}

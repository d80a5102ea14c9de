// Checks the types of what a job file binds to a built-in against the daemon's description of it.
#include "client/cli/jobfile/builtin.h"

#include <stdio.h>
#include <string.h>

#include "client/cli/jobfile/parameter.h"

enum {
    TYPES_TEXT_BYTES = 128,
};

// Some of a list of type names. If there are none, any type is allowed.
struct types {
    const char *const *names;
    size_t count;
};

// The type of the bound elements, or NULL unless they are numbers of one stated type.
static const char *held_type(struct reference bound)
{
    const kiln_resource *element = bound.resource->element;
    if (bound.counter || !element || element->raw || !element->fields[0] || element->fields[1]) {
        return NULL;
    }
    return kiln_type_name(element->fields[0]->type);
}

static const char *type_bound_to(const struct step *step, const char *argument)
{
    for (size_t i = 0; i < step->bindings.count; i++) {
        if (strcmp(step->bindings.items[i].name, argument) == 0) {
            return held_type(step->bindings.items[i].to);
        }
    }
    return NULL;
}

static const kiln_builtin_argument *find_argument(const kiln_builtin *builtin, const char *name)
{
    const kiln_builtin_argument *const *argument = builtin->arguments;
    while (*argument && strcmp((*argument)->name, name) != 0) {
        argument++;
    }
    return *argument;
}

// The position of `name` in a list that ends in NULL, or the list's length.
static size_t position_of(const char *const *list, const char *name)
{
    size_t i = 0;
    while (list[i] && !(name && strcmp(list[i], name) == 0)) {
        i++;
    }
    return i;
}

// The argument's types, or the one of them that the step chooses.
static struct types allowed_types(const struct step *step, const kiln_builtin *builtin,
                                  const kiln_builtin_argument *argument)
{
    struct types all = {argument->types, position_of(argument->types, NULL)};
    const kiln_builtin_argument *chooser =
        argument->chosen_by ? find_argument(builtin, argument->chosen_by) : NULL;
    if (!chooser) {
        return all;
    }
    const struct parameter *choice = parameters_find(&step->parameters, chooser->name);
    size_t chosen = choice ? position_of(chooser->choices, choice->text) : 0;
    // An unknown choice is left for the daemon to refuse.
    return chosen < all.count ? (struct types){all.names + chosen, 1} : (struct types){0};
}

static enum status check_binding(const struct step *step, const kiln_builtin *builtin,
                                 const struct step_binding *binding, struct error *error)
{
    const kiln_builtin_argument *argument = find_argument(builtin, binding->name);
    const char *held = held_type(binding->to);
    if (!argument || !held ||
        (argument->unless && parameters_find(&step->parameters, argument->unless))) {
        return STATUS_OK;
    }
    const char *shared = argument->like ? type_bound_to(step, argument->like) : NULL;
    struct types types =
        shared ? (struct types){&shared, 1} : allowed_types(step, builtin, argument);
    char wanted[TYPES_TEXT_BYTES] = "";
    for (size_t i = 0; i < types.count; i++) {
        if (strcmp(types.names[i], held) == 0) {
            return STATUS_OK;
        }
        const char *separator = i + 1 < types.count ? ", " : " or ";
        size_t length = strlen(wanted);
        snprintf(wanted + length, sizeof wanted - length, "%s%s", i ? separator : "",
                 types.names[i]);
    }
    if (types.count == 0) {
        return STATUS_OK;
    }
    return node_fail(step->node, error,
                     "'%s' holds %s, but this step takes its '%s' as %s; state the 'type' "
                     "of the resource, or set the step's",
                     binding->to.resource->node->key, held, binding->name, wanted);
}

enum status builtin_check_types(struct plan *plan, const struct step *step)
{
    const kiln_builtin *const *builtin;
    if (plan_check(plan, step->node, kiln_get_builtins(plan->call->client, &builtin))) {
        return plan->error->status;
    }
    while (*builtin && strcmp((*builtin)->name, step->builtin) != 0) {
        builtin++;
    }
    for (size_t i = 0; *builtin && i < step->bindings.count && !plan->error->status; i++) {
        check_binding(step, *builtin, &step->bindings.items[i], plan->error);
    }
    return plan->error->status;
}

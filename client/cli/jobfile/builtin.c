// Checks the types of what a job file binds to a built-in.
#include "client/cli/jobfile/builtin.h"

#include <string.h>

#include "client/cli/jobfile/parameter.h"

#define INTEGERS "uint32 or int32"
#define WORDS "float32, uint32 or int32"
#define PACKED_COLORS "uint8 or uint32"

// The first row that matches holds. Any type will do for an argument that has none.
static const struct rule {
    const char *builtin; // or NULL for all
    const char *argument;
    const char *types; // or NULL for the step's own `type`
    const char *like;  // or, in place of those, the argument whose type it shares
} rules[] = {
    {"cloud", "colors", PACKED_COLORS},
    {"cloud", "point_colors", PACKED_COLORS},
    {"compact", "input", WORDS},
    {"compact", "output", .like = "input"},
    {"sort", "values", WORDS},
    {"sort", "output_values", .like = "values"},
    {NULL, "a"},
    {NULL, "b"},
    {NULL, "depth"},
    {NULL, "input"},
    {NULL, "output"},
    {NULL, "result"},
    {NULL, "count", INTEGERS},
    {NULL, "dropped", INTEGERS},
    {NULL, "flags", INTEGERS},
    {NULL, "c", "float32"},
    {NULL, "colors", "float32"},
    {NULL, "heights", "float32"},
    {NULL, "matrices", "float32"},
    {NULL, "normals", "float32"},
    {NULL, "points", "float32"},
    {NULL, "positions", "float32"},
};

// NULL unless its elements are numbers of one stated type.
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

static const char *own_type(const struct step *step, const char *argument)
{
    const struct parameter *stated = parameters_find(&step->parameters, "type");
    const char *type = stated && stated->kind == PARAMETER_TEXT ? stated->text : "float32";
    if (strcmp(step->builtin, "sum") == 0 && strcmp(argument, "result") == 0 && type[0] != 'f') {
        return type[0] == 'u' ? "uint64" : "int64";
    }
    return type;
}

// NULL if any will do.
static const char *wanted_types(const struct step *step, const char *argument)
{
    if (strcmp(argument, "input") == 0 && parameters_find(&step->parameters, "width")) {
        return NULL; // compact has been told how many words an element has
    }
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (strcmp(rule->argument, argument) != 0 ||
            (rule->builtin && strcmp(rule->builtin, step->builtin) != 0)) {
            continue;
        }
        if (rule->like) {
            return type_bound_to(step, rule->like);
        }
        return rule->types ? rule->types : own_type(step, argument);
    }
    return NULL;
}

static bool is_among(const char *type, const char *types)
{
    for (const char *next = types; *next; next += strspn(next, ", ")) {
        struct text word = {next, strcspn(next, ", ")};
        if (text_is(word, type)) {
            return true;
        }
        next += word.size;
    }
    return false;
}

enum status builtin_check_types(const struct step *step, struct error *error)
{
    for (size_t i = 0; i < step->bindings.count; i++) {
        const struct step_binding *binding = &step->bindings.items[i];
        const char *held = held_type(binding->to);
        const char *wanted = wanted_types(step, binding->name);
        if (held && wanted && !is_among(held, wanted)) {
            return node_fail(step->node, error,
                             "'%s' holds %s, but this step takes its '%s' as %s; state the 'type' "
                             "of the resource, or set the step's",
                             binding->to.resource->node->key, held, binding->name, wanted);
        }
    }
    return STATUS_OK;
}

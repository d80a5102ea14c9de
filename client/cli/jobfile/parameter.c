// The parameters of a step, gathered from the file's `set`, the step's, and the command line.
#include "client/cli/jobfile/parameter.h"

#include <ctype.h>
#include <math.h>

#include "client/cli/array/interface.h"
#include "client/cli/array/ndarray.h"
#include "client/cli/jobfile/shader.h"

struct gather_context {
    struct plan *plan;
    const kiln_interface *interface;
    struct parameter_list *parameters;
    bool strict; // a name that the kernel's file lacks is a mistake
};

static enum status read_text(struct parameter *parameter, const char *text, const struct node *node,
                             struct error *error)
{
    static const char *const variables[] = {
        [PARAMETER_FRAME] = "$frame", [PARAMETER_TIME] = "$time", [PARAMETER_INDEX] = "$index"};
    struct choices choices = {text};
    *parameter = (struct parameter){parameter->name, PARAMETER_TEXT, text, .count = 1};
    for (enum parameter_kind kind = PARAMETER_FRAME; kind <= PARAMETER_INDEX; kind++) {
        parameter->kind = strcmp(text, variables[kind]) == 0 ? kind : parameter->kind;
        choices_add(&choices, variables[kind]);
    }
    if (text[0] == '$' && parameter->kind == PARAMETER_TEXT) {
        return node_fail_unknown(&choices, "variable", node, error);
    }
    return error->status;
}

static enum status widen_type(void *user, const struct node *node, struct error *error)
{
    struct parameter *parameter = user;
    parameter->type = node_is(node, JSON_REAL) ? KILN_FLOAT64 : parameter->type;
    return error->status;
}

static enum status add_number(void *user, const struct node *node, struct error *error)
{
    struct parameter *parameter = user;
    return node_store(node, (enum scalar)parameter->type, &parameter->numbers[parameter->count++],
                      error);
}

static enum status read_value(struct plan *plan, struct parameter *parameter,
                              const struct node *node)
{
    if (node_is(node, JSON_STRING)) {
        return read_text(parameter, node_text(node, plan->error), node, plan->error);
    }
    parameter->type = json_is_boolean(node->json) ? KILN_BOOL : KILN_INT64;
    parameter->numbers = plan_allocate(plan, node_scalar_count(node), sizeof *parameter->numbers);
    if (!parameter->numbers || node_each_scalar(node, widen_type, parameter, plan->error)) {
        return plan->error->status;
    }
    return node_each_scalar(node, add_number, parameter, plan->error);
}

static enum status parse_override(struct plan *plan, const char *word)
{
    struct error *error = plan->error;
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || !equals[1]) {
        return error_set(error, STATUS_INVALID, "--set takes NAME=VALUE, not '%s'", word);
    }
    struct override *override = array_push(&plan->overrides);
    if (!override) {
        return error_no_memory(error);
    }
    *override = (struct override){{plan_print(plan, "%.*s", (int)(equals - word), word)}};
    const char *text = equals + 1;
    struct values *values = &override->values;
    struct error refusal = {0};
    if (values_parse(text, values, &refusal) == STATUS_OK) {
        override->parameter.type = values->type;
        override->parameter.numbers = values->numbers.items;
        override->parameter.count = values->numbers.count;
    } else if (text[0] == '$' || isalpha((unsigned char)text[0])) {
        read_text(&override->parameter, text, NULL, error);
    } else {
        *error = refusal;
    }
    return error_within(error, "--set %s", word);
}

enum status parameters_parse_overrides(struct plan *plan)
{
    const struct words *sets = &plan->options->sets;
    for (size_t i = 0; i < sets->list.count && !plan->error->status; i++) {
        if (parse_override(plan, sets->list.items[i])) {
            plan->call->failure = EXIT_USAGE;
        }
    }
    return plan->error->status;
}

// The kernel's own name for a parameter or a sampler, or NULL.
static const char *proper_name(const kiln_interface *interface, const char *name)
{
    const kiln_field *field = interface_field(interface->parameters, name);
    const kiln_resource *sampler = interface_resource(interface, name);
    if (field) {
        return field->name;
    }
    return sampler && sampler->kind == KILN_SAMPLER ? sampler->name : NULL;
}

// Whether the kernel's file has the name, or the struct that it is part of.
static bool is_declared(const kiln_interface *interface, const char *name)
{
    char whole[LIMIT_NAME_BYTES + 1];
    snprintf(whole, sizeof whole, "%.*s", (int)strcspn(name, ".["), name);
    return proper_name(interface, name) || interface_ignores(interface, name) ||
           interface_ignores(interface, whole);
}

static void add_choices(struct choices *choices, const kiln_interface *interface)
{
    for (const kiln_field *const *field = interface->parameters; *field; field++) {
        choices_add(choices, (*field)->name);
    }
}

static enum status refuse_constant(const kiln_interface *interface, const char *name,
                                   const struct node *node, struct error *error)
{
    if (interface_field(interface->constants, name)) {
        node_fail(node, error, "'%s' is fixed when compiling: put it in the shader's 'constants'",
                  name);
    }
    return error->status;
}

// `field` is NULL for a sampler.
static enum status check_value(const struct plan *plan, const struct parameter *parameter,
                               const kiln_field *field)
{
    struct error *error = plan->error;
    if ((parameter->kind == PARAMETER_TEXT) != !field) {
        return error_set(error, STATUS_INVALID, "'%s' takes %s", parameter->name,
                         field ? "numbers, not text" : "a sampler's name, such as point_repeat");
    }
    if (!field) {
        return STATUS_OK;
    }
    size_t each = (size_t)field->rows * field->columns;
    if (parameter->count == 0 || parameter->count % each ||
        parameter->count > each * field->count) {
        return error_set(error, STATUS_INVALID, "'%s' takes %zu numbers%s, not %zu",
                         parameter->name, each * field->count,
                         field->count > 1 ? ", or fewer whole elements" : "", parameter->count);
    }
    if (parameter->kind == PARAMETER_TIME && field->type < KILN_FLOAT16 &&
        plan->timestep != floor(plan->timestep)) {
        return error_set(error, STATUS_INVALID, "$time does not fit %s; use $frame",
                         kiln_type_name(field->type));
    }
    for (size_t i = 0; parameter->kind == PARAMETER_NUMBERS && i < parameter->count; i++) {
        enum scalar type =
            parameter->type == KILN_BOOL ? SCALAR_UINT32 : (enum scalar)parameter->type;
        msgpack_object number = number_load(type, &parameter->numbers[i]);
        scalar_store((enum scalar)field->type, &number, &(uint64_t){0}, error);
    }
    return error->status;
}

struct parameter *parameters_find(const struct parameter_list *parameters, const char *name)
{
    for (size_t i = 0; i < parameters->list.count; i++) {
        if (strcmp(parameters->list.items[i].name, name) == 0) {
            return &parameters->list.items[i];
        }
    }
    return NULL;
}

// Adds a parameter, or replaces the one of its name. What the kernel does not use is left out.
static enum status put(const struct gather_context *context, struct parameter parameter)
{
    const kiln_interface *interface = context->interface;
    struct error *error = context->plan->error;
    if (interface) {
        parameter.name = proper_name(interface, parameter.name);
        if (!parameter.name ||
            check_value(context->plan, &parameter,
                        interface_field(interface->parameters, parameter.name))) {
            return error->status;
        }
    }
    struct parameter *place = parameters_find(context->parameters, parameter.name);
    if (!place) {
        return APPEND(&context->parameters->list, error, parameter);
    }
    *place = parameter;
    return STATUS_OK;
}

static enum status gather_field(void *user, const char *name, const struct node *node,
                                struct error *error)
{
    const struct gather_context *context = user;
    const kiln_interface *interface = context->interface;
    if (interface && !proper_name(interface, name)) {
        if (!refuse_constant(interface, name, node, error) && context->strict &&
            !is_declared(interface, name)) {
            struct choices choices = {name};
            add_choices(&choices, interface);
            node_fail_unknown(&choices, "parameter", node, error);
        }
        return error->status;
    }
    struct parameter parameter = {plan_print(context->plan, "%s", name)};
    if (!parameter.name || read_value(context->plan, &parameter, node)) {
        return error->status;
    }
    put(context, parameter);
    return node_locate_error(node, error);
}

enum status parameters_gather(struct plan *plan, const struct node *own,
                              const kiln_interface *interface, struct parameter_list *parameters)
{
    struct error *error = plan->error;
    struct gather_context context = {plan, interface, parameters};
    const struct node *shared = node_member(&plan->root, "set");
    if (shared && interface) {
        node_each_field(shared, "", gather_field, &context, error);
    }
    context.strict = true;
    if (node_count(own, JSON_OBJECT, error)) {
        node_each_field(own, "", gather_field, &context, error);
    }
    for (size_t i = 0; i < plan->overrides.count && !error->status; i++) {
        struct override *override = &plan->overrides.items[i];
        const char *name = override->parameter.name;
        if (interface ? !refuse_constant(interface, name, NULL, error) &&
                            is_declared(interface, name)
                      : parameters_find(parameters, name) != NULL) {
            override->known = true;
            put(&context, override->parameter);
        }
        error_within(error, "--set %s", name);
    }
    return error->status;
}

static enum status check_known(void *user, const char *name, const struct node *node,
                               struct error *error)
{
    const struct plan *plan = user;
    struct choices choices = {name};
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        const kiln_kernel *kernel = plan->all_steps.items[i]->kernel;
        if (kernel && is_declared(kiln_kernel_interface(kernel), name)) {
            return STATUS_OK;
        }
    }
    for (size_t i = 0; i < plan->shader_count; i++) {
        const struct shader *shader = &plan->shaders[i];
        for (size_t j = 0; j < shader->kernels.count; j++) {
            if (shader->kernels.items[j].kernel) {
                add_choices(&choices, kiln_kernel_interface(shader->kernels.items[j].kernel));
            }
        }
    }
    return node_fail_unknown(&choices, "parameter", node, error);
}

enum status parameters_check_known(struct plan *plan)
{
    const struct node *shared = node_member(&plan->root, "set");
    if (shared) {
        node_each_field(shared, "", check_known, plan, plan->error);
    }
    for (size_t i = 0; i < plan->overrides.count && !plan->error->status; i++) {
        const struct override *override = &plan->overrides.items[i];
        if (!override->known) {
            check_known(plan, override->parameter.name, NULL, plan->error);
            error_within(plan->error, "--set");
        }
    }
    return plan->error->status;
}

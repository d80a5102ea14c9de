// The parameters of a step, gathered from the file's `set`, the step's, and the command line.
#include "client/cli/job/setting.h"

#include <ctype.h>
#include <math.h>

#include "client/cli/interface.h"
#include "client/cli/job/choices.h"
#include "client/cli/job/shader.h"
#include "client/cli/job/step.h"
#include "client/cli/ndarray.h"

struct gathering {
    struct plan *plan;
    const kiln_interface *interface;
    struct settings_list *settings;
    bool strict; // a name that the kernel's file lacks is a mistake
};

static enum status read_text(struct setting *setting, const char *text, const struct node *node,
                             struct error *error)
{
    static const char *const variables[] = {
        [SETTING_FRAME] = "$frame", [SETTING_TIME] = "$time", [SETTING_INDEX] = "$index"};
    struct choices choices = {text};
    *setting = (struct setting){setting->name, SETTING_TEXT, text, .count = 1};
    for (enum setting_kind kind = SETTING_FRAME; kind <= SETTING_INDEX; kind++) {
        setting->kind = strcmp(text, variables[kind]) == 0 ? kind : setting->kind;
        choices_add(&choices, variables[kind]);
    }
    if (text[0] == '$' && setting->kind == SETTING_TEXT) {
        return choices_fail(&choices, "variable", node, error);
    }
    return error->status;
}

static enum status widen_type(void *user, const struct node *node, struct error *error)
{
    struct setting *setting = user;
    setting->type = node_is(node, JSON_REAL) ? KILN_FLOAT64 : setting->type;
    return error->status;
}

static enum status add_number(void *user, const struct node *node, struct error *error)
{
    struct setting *setting = user;
    return node_store(node, (enum scalar)setting->type, &setting->numbers[setting->count++], error);
}

static enum status read_value(struct plan *plan, struct setting *setting, const struct node *node)
{
    if (node_is(node, JSON_STRING)) {
        return read_text(setting, node_text(node, plan->error), node, plan->error);
    }
    setting->type = json_is_boolean(node->json) ? KILN_BOOL : KILN_INT64;
    setting->numbers = plan_allocate(plan, node_scalar_count(node), sizeof *setting->numbers);
    if (!setting->numbers || node_each_scalar(node, widen_type, setting, plan->error)) {
        return plan->error->status;
    }
    return node_each_scalar(node, add_number, setting, plan->error);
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
        override->setting.type = values->type;
        override->setting.numbers = values->numbers.items;
        override->setting.count = values->numbers.count;
    } else if (text[0] == '$' || isalpha((unsigned char)text[0])) {
        read_text(&override->setting, text, NULL, error);
    } else {
        *error = refusal;
    }
    return error_within(error, "--set %s", word);
}

enum status settings_parse_overrides(struct plan *plan)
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
static enum status check_value(const struct plan *plan, const struct setting *setting,
                               const kiln_field *field)
{
    struct error *error = plan->error;
    if ((setting->kind == SETTING_TEXT) != !field) {
        return error_set(error, STATUS_INVALID, "'%s' takes %s", setting->name,
                         field ? "numbers, not text" : "a sampler's name, such as point_repeat");
    }
    if (!field) {
        return STATUS_OK;
    }
    size_t each = (size_t)field->rows * field->columns;
    if (setting->count == 0 || setting->count % each || setting->count > each * field->count) {
        return error_set(error, STATUS_INVALID, "'%s' takes %zu numbers%s, not %zu", setting->name,
                         each * field->count, field->count > 1 ? ", or fewer whole elements" : "",
                         setting->count);
    }
    if (setting->kind == SETTING_TIME && field->type < KILN_FLOAT16 &&
        plan->timestep != floor(plan->timestep)) {
        return error_set(error, STATUS_INVALID, "$time does not fit %s; use $frame",
                         kiln_type_name(field->type));
    }
    for (size_t i = 0; setting->kind == SETTING_NUMBERS && i < setting->count; i++) {
        enum scalar type = setting->type == KILN_BOOL ? SCALAR_UINT32 : (enum scalar)setting->type;
        msgpack_object number = number_load(type, &setting->numbers[i]);
        scalar_store((enum scalar)field->type, &number, &(uint64_t){0}, error);
    }
    return error->status;
}

struct setting *settings_find(const struct settings_list *settings, const char *name)
{
    for (size_t i = 0; i < settings->list.count; i++) {
        if (strcmp(settings->list.items[i].name, name) == 0) {
            return &settings->list.items[i];
        }
    }
    return NULL;
}

// Adds a setting, or replaces the one of its name. What the kernel does not use is left out.
static enum status put(const struct gathering *gathering, struct setting setting)
{
    const kiln_interface *interface = gathering->interface;
    struct error *error = gathering->plan->error;
    if (interface) {
        setting.name = proper_name(interface, setting.name);
        if (!setting.name || check_value(gathering->plan, &setting,
                                         interface_field(interface->parameters, setting.name))) {
            return error->status;
        }
    }
    struct setting *place = settings_find(gathering->settings, setting.name);
    if (!place && !(place = array_push(&gathering->settings->list))) {
        return error_no_memory(error);
    }
    *place = setting;
    return STATUS_OK;
}

static enum status gather_field(void *user, const char *name, const struct node *node,
                                struct error *error)
{
    const struct gathering *gathering = user;
    const kiln_interface *interface = gathering->interface;
    if (interface && !proper_name(interface, name)) {
        if (!refuse_constant(interface, name, node, error) && gathering->strict &&
            !is_declared(interface, name)) {
            struct choices choices = {name};
            add_choices(&choices, interface);
            choices_fail(&choices, "parameter", node, error);
        }
        return error->status;
    }
    struct setting setting = {plan_print(gathering->plan, "%s", name)};
    if (!setting.name || read_value(gathering->plan, &setting, node)) {
        return error->status;
    }
    put(gathering, setting);
    return node_blame(node, error);
}

enum status settings_gather(struct plan *plan, const struct node *own,
                            const kiln_interface *interface, struct settings_list *settings)
{
    struct error *error = plan->error;
    struct gathering gathering = {plan, interface, settings};
    const struct node *shared = node_member(&plan->root, "set");
    if (shared && interface) {
        node_each_field(shared, "", gather_field, &gathering, error);
    }
    gathering.strict = true;
    if (node_count(own, JSON_OBJECT, error)) {
        node_each_field(own, "", gather_field, &gathering, error);
    }
    for (size_t i = 0; i < plan->overrides.count && !error->status; i++) {
        struct override *override = &plan->overrides.items[i];
        const char *name = override->setting.name;
        if (interface ? !refuse_constant(interface, name, NULL, error) &&
                            is_declared(interface, name)
                      : settings_find(settings, name) != NULL) {
            override->known = true;
            put(&gathering, override->setting);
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
    return choices_fail(&choices, "parameter", node, error);
}

enum status settings_check_known(struct plan *plan)
{
    const struct node *shared = node_member(&plan->root, "set");
    if (shared) {
        node_each_field(shared, "", check_known, plan, plan->error);
    }
    for (size_t i = 0; i < plan->overrides.count && !plan->error->status; i++) {
        const struct override *override = &plan->overrides.items[i];
        if (!override->known) {
            check_known(plan, override->setting.name, NULL, plan->error);
            error_within(plan->error, "--set");
        }
    }
    return plan->error->status;
}

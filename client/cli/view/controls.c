// The page's controls for a job's parameters.
#include "client/cli/view/controls.h"

#include <math.h>
#include <stdlib.h>

#include "client/cli/array/interface.h"
#include "client/cli/core/report.h"
#include "client/cli/jobfile/parameter.h"

enum {
    MOST_NUMBERS = 1024 // a longer array is data, and has no control
};

// The parameter's text, or its numbers with zeros for the rest. NULL if it can have no control.
static json_t *initial_value(const struct parameter *parameter, size_t count)
{
    if (parameter && parameter->kind != PARAMETER_NUMBERS) {
        return parameter->kind == PARAMETER_TEXT ? report_string(parameter->text) : NULL;
    }
    json_t *list = count <= MOST_NUMBERS ? json_array() : NULL;
    for (size_t i = 0; list && i < count; i++) {
        double number = 0;
        if (parameter && i < parameter->count) {
            bool is_bool = parameter->type == KILN_BOOL;
            number = number_real(is_bool ? SCALAR_UINT32 : (enum scalar)parameter->type,
                                 &parameter->numbers[i]);
        }
        if (json_array_append_new(list, json_real(number)) != 0) { // JSON has no infinity
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static const char *step_name(const struct step *step)
{
    return !step ? "" : step->kernel ? kiln_kernel_interface(step->kernel)->name : step->builtin;
}

// `target` lacks only its control and its room. `parameter` is NULL if the file does not set it.
static void add(struct controls *controls, struct control_target target,
                const struct parameter *parameter, size_t count)
{
    struct plan *plan = controls->plan;
    struct error *error = plan->error;
    json_t *value = initial_value(parameter, count);
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
    const char *id = text ? plan_print(plan, "%s=%s", target.name, text) : NULL;
    if (id && !json_object_get(controls->all, id)) {
        report_set(controls->all, id,
                   json_pack("{ss ss ss ss sO sO}", "id", id, "name", target.name, "step",
                             step_name(target.step), "type", kiln_type_name(target.type), "initial",
                             value, "value", value),
                   error);
    }
    target.control = id ? json_object_get(controls->all, id) : NULL;
    if (target.control) {
        if (json_is_array(value)) {
            target.numbers = plan_allocate(plan, count, sizeof *target.numbers);
        }
        if (!target.step || target.step->in_frame) {
            report_set(target.control, "inFrame", json_true(), error);
        }
        APPEND(&controls->targets, error, target);
    }
    json_decref(value);
    free(text);
}

// A block that has a buffer takes no parameters.
static bool is_in_bound_block(const struct step *step, const kiln_field *field)
{
    const kiln_interface *interface = kiln_kernel_interface(step->kernel);
    for (size_t i = 0; i < step->bindings.count; i++) {
        const kiln_resource *bound = interface_resource(interface, step->bindings.items[i].name);
        if (bound && bound->kind == KILN_UNIFORM_BLOCK &&
            interface_field(bound->fields, field->name)) {
            return true;
        }
    }
    return false;
}

// A job file does not tell 1 from 1.0, so the daemon is asked what the argument takes.
static kiln_type builtin_type(struct plan *plan, const struct step *step, const char *name)
{
    const kiln_builtin *const *builtin;
    if (plan_check(plan, step->node, kiln_get_builtins(plan->call->client, &builtin))) {
        return KILN_FLOAT32;
    }
    while (*builtin && strcmp((*builtin)->name, step->builtin) != 0) {
        builtin++;
    }
    for (size_t i = 0; *builtin && (*builtin)->arguments[i]; i++) {
        kiln_builtin_kind kind = (*builtin)->arguments[i]->kind;
        if (strcmp((*builtin)->arguments[i]->name, name) == 0 &&
            (kind == KILN_TAKES_COUNT || kind == KILN_TAKES_FLAG)) {
            return kind == KILN_TAKES_COUNT ? KILN_UINT32 : KILN_BOOL;
        }
    }
    return KILN_FLOAT32;
}

static bool is_set_anywhere(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        const struct step *step = plan->all_steps.items[i];
        if (step->kernel && parameters_find(&step->parameters, name)) {
            return true;
        }
    }
    return false;
}

// All of a kernel's parameters have controls, and those of a built-in that the file sets. A
// kernel has all its file's parameters, so one that only other steps set is taken to be theirs.
static void add_step(struct controls *controls, struct plan *plan, struct step *step)
{
    const kiln_field *const *fields =
        step->kernel ? kiln_kernel_interface(step->kernel)->parameters : NULL;
    for (; fields && *fields; fields++) {
        const kiln_field *field = *fields;
        const struct parameter *given = parameters_find(&step->parameters, field->name);
        if (given || !(is_in_bound_block(step, field) || is_set_anywhere(plan, field->name))) {
            add(controls, (struct control_target){NULL, step, field->name, field->type}, given,
                (size_t)field->count * field->rows * field->columns);
        }
    }
    for (size_t i = 0; i < step->parameters.list.count; i++) {
        const struct parameter *given = &step->parameters.list.items[i];
        if (!step->kernel || given->kind == PARAMETER_TEXT) {
            kiln_type type = step->kernel ? KILN_FLOAT32 : builtin_type(plan, step, given->name);
            add(controls, (struct control_target){NULL, step, given->name, type}, given,
                given->count);
        }
    }
}

static bool uses_time(const struct plan *plan)
{
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        const struct parameter_list *parameters = &plan->all_steps.items[i]->parameters;
        for (size_t j = 0; j < parameters->list.count; j++) {
            if (parameters->list.items[j].kind == PARAMETER_TIME) {
                return true;
            }
        }
    }
    return false;
}

enum status controls_gather(struct controls *controls, struct plan *plan, json_t *edits)
{
    *controls = (struct controls){plan, json_object()};
    if (uses_time(plan) && plan->frames != 1) {
        struct parameter timestep = {
            .type = KILN_FLOAT64, .numbers = &(union number){.real = plan->timestep}, .count = 1};
        add(controls, (struct control_target){.name = "$timestep", .type = KILN_FLOAT64}, &timestep,
            1);
    }
    for (size_t i = 0; i < plan->all_steps.count && !plan->error->status; i++) {
        add_step(controls, plan, plan->all_steps.items[i]);
    }
    // An edit that no longer fits is passed over.
    for (void *each = json_object_iter(edits); each && !plan->error->status;
         each = json_object_iter_next(edits, each)) {
        controls_set(controls, json_object_iter_key(each), json_object_iter_value(each),
                     &(struct error){0});
    }
    return plan->error->status;
}

static enum status check(const struct control_target *target, const json_t *value,
                         struct error *error)
{
    size_t count = json_array_size(json_object_get(target->control, "initial"));
    if (target->numbers ? json_array_size(value) != count : !json_is_string(value)) {
        return target->numbers ? error_set(error, STATUS_INVALID, "it takes %zu numbers", count)
                               : error_set(error, STATUS_INVALID, "it takes text");
    }
    for (size_t i = 0; i < count && !error->status; i++) {
        double number = json_number_value(json_array_get(value, i));
        if (!json_is_number(json_array_get(value, i))) {
            return error_set(error, STATUS_INVALID, "it takes numbers");
        }
        number_convert(SCALAR_FLOAT64, &number,
                       target->type == KILN_BOOL ? SCALAR_UINT32 : (enum scalar)target->type,
                       &(uint64_t){0}, error);
    }
    return error->status;
}

// The parameter borrows the text of `value`, which the control keeps.
static void assign(const struct control_target *target, const json_t *value, struct error *error)
{
    size_t count = json_array_size(value);
    struct parameter parameter = {target->name, PARAMETER_TEXT, json_string_value(value)};
    if (target->numbers) {
        bool is_flag = target->type == KILN_BOOL && count == 1;
        parameter = (struct parameter){target->name,
                                       PARAMETER_NUMBERS,
                                       NULL,
                                       is_flag ? KILN_BOOL : KILN_FLOAT64,
                                       target->numbers,
                                       count};
        for (size_t i = 0; i < count; i++) {
            double number = json_number_value(json_array_get(value, i));
            target->numbers[i] =
                is_flag ? (union number){.integer = number != 0} : (union number){.real = number};
        }
    }
    struct parameter *place = parameters_find(&target->step->parameters, target->name);
    if (place) {
        *place = parameter;
    } else {
        APPEND(&target->step->parameters.list, error, parameter);
    }
}

enum status controls_set(struct controls *controls, const char *id, json_t *value,
                         struct error *error)
{
    json_t *control = json_object_get(controls->all, id);
    if (!control) {
        return error_set(error, STATUS_NOT_FOUND, "the job no longer has that parameter");
    }
    for (size_t i = 0; i < controls->targets.count; i++) {
        const struct control_target *target = &controls->targets.items[i];
        if (target->control == control && check(target, value, error)) {
            return error_within(error, "%s", target->name);
        }
    }
    report_set(control, "value", json_incref(value), error);
    for (size_t i = 0; i < controls->targets.count && !error->status; i++) {
        const struct control_target *target = &controls->targets.items[i];
        if (target->control == control && target->step) {
            assign(target, value, error);
        } else if (target->control == control) {
            controls->plan->timestep = json_number_value(json_array_get(value, 0));
        }
    }
    return error->status;
}

void controls_free(struct controls *controls)
{
    json_decref(controls->all);
    free(controls->targets.items);
}

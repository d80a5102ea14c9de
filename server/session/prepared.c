// A job's steps with every name resolved.
#include "server/session/prepared.h"

#include <stdlib.h>

#include "server/base/append.h"
#include "server/debug/report.h"
#include "server/ops/table.h"

// A few bytes of message can ask for 64 KiB of constants, so these need a limit of their own.
enum {
    MAX_CONSTANT_BYTES = 64 << 20
};

static void destroy(struct object *object)
{
    struct prepared *prepared = (struct prepared *)object;
    account_charge(prepared->scope.account, -prepared->charge);
    for (size_t i = 0; i < prepared->held.count; i++) {
        object_release(prepared->held.items[i]);
    }
    free(prepared->held.items);
    free(prepared->steps.items);
    free(prepared->targets.items);
    free(prepared->values.arguments.items);
    free(prepared->values.constants.items);
    free(prepared->changed.arguments.items);
    free(prepared->changed.constants.items);
    free(prepared->changes.items);
    free(prepared);
}

// Accepts NULL.
static void hold(struct prepared *prepared, void *object, struct error *error)
{
    if (object && array_add(&prepared->held, object, error)) {
        object_retain(object);
    }
}

static const struct argument_rule *rule_of(const struct step *step, uint32_t index)
{
    return step->kernel ? dispatch_rule(step->kernel, index) : &step->builtin->rules[index];
}

static struct text name_of(const struct step *step, struct target target)
{
    return step->kernel ? dispatch_target_name(step->kernel, target)
                        : text_of(step->builtin->rules[target.index].name);
}

static enum status within_step(const struct prepared *prepared, const struct step *step,
                               struct error *error)
{
    struct text name = step->kernel ? step->kernel->interface.name : text_of(step->builtin->name);
    return error_within(error, "step %td (%.*s)", step - prepared->steps.items,
                        TEXT_ARGUMENTS(name));
}

static enum status assign(const struct prepared *prepared, const struct step *step,
                          struct target target, const msgpack_object *value, struct values *values,
                          struct error *error)
{
    if (target.kind == TARGET_ARGUMENT) {
        argument_read(&values->arguments.items[step->first_argument + target.index],
                      rule_of(step, target.index), value, prepared->scope.ids,
                      prepared->scope.waiter, error);
    } else if (target.kind == TARGET_PARAMETER) {
        parameter_store(&step->kernel->interface.parameters.items[target.index], value,
                        values->constants.items + step->first_constant, error);
    }
    return error->status ? error_within(error, "'%.*s'", TEXT_ARGUMENTS(name_of(step, target)))
                         : STATUS_OK;
}

static enum status read_operation(struct prepared *prepared, struct step *step,
                                  const msgpack_object *message, struct error *error)
{
    struct text operation = value_text(message_field(message, "op"), error);
    if (!text_is(operation, "dispatch")) {
        step->builtin = builtin_find(operation, error);
        return error->status;
    }
    step->kernel =
        id_table_find(prepared->scope.ids, message_field(message, "kernel"), OBJECT_KERNEL, error);
    hold(prepared, step->kernel, error);
    if (step->kernel && instrumentation_bindings(&step->kernel->instrumentation)) {
        prepared->instrumented_steps = prepared->steps.count;
    }
    return error->status;
}

static enum status add_values(struct values *values, struct step *step, struct error *error)
{
    size_t arguments =
        step->kernel ? dispatch_argument_count(step->kernel) : step->builtin->rule_count;
    size_t constants = step->kernel ? step->kernel->interface.constants_size : 0;
    step->first_argument = values->arguments.count;
    step->first_constant = values->constants.count;
    if (values->constants.count + constants > MAX_CONSTANT_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "a job's parameters may come to %d bytes",
                         MAX_CONSTANT_BYTES);
    }
    if (!array_reserve(&values->arguments, arguments) ||
        !array_reserve(&values->constants, constants + 1)) {
        return error_no_memory(error);
    }
    memset(values->arguments.items + step->first_argument, 0, arguments * sizeof(struct argument));
    memset(values->constants.items + step->first_constant, 0, constants);
    values->arguments.count += arguments;
    values->constants.count += constants;
    return STATUS_OK;
}

// A bit for each parameter that a step has set so far. The compiler allows a kernel 8192 fields.
struct given_parameters {
    uint8_t bits[8192 / CHAR_BIT];
};

// Returns whether it was set before.
static bool note_parameter(struct given_parameters *given, uint32_t index)
{
    uint8_t *byte = &given->bits[index / CHAR_BIT % sizeof given->bits];
    uint8_t before = *byte;
    *byte |= (uint8_t)(1U << index % CHAR_BIT);
    return *byte == before;
}

static enum status read_argument(struct prepared *prepared, struct step *step,
                                 struct given_parameters *given, const msgpack_object_kv *entry,
                                 struct error *error)
{
    struct text name = value_text((struct value){&entry->key, "an argument's name"}, error);
    struct target *target = array_push(&prepared->targets);
    if (!target) {
        return error_no_memory(error);
    }
    step->target_count++;
    *target = step->kernel
                  ? dispatch_resolve(step->kernel, &step->set_blocks, name, &entry->val, error)
                  : (struct target){TARGET_ARGUMENT, builtin_resolve(step->builtin, name, error)};
    if (error->status || entry->val.type == MSGPACK_OBJECT_NIL) {
        return error->status;
    }
    struct argument *argument =
        target->kind == TARGET_ARGUMENT
            ? &prepared->values.arguments.items[step->first_argument + target->index]
            : NULL;
    if (argument ? argument->given
                 : target->kind == TARGET_PARAMETER && note_parameter(given, target->index)) {
        return error_set(error, STATUS_INVALID, "'%.*s' is given twice, the second time as '%.*s'",
                         TEXT_ARGUMENTS(name_of(step, *target)), TEXT_ARGUMENTS(name));
    }
    if (!assign(prepared, step, *target, &entry->val, &prepared->values, error) && argument) {
        hold(prepared, argument_resource(argument), error);
    }
    return error->status;
}

static enum status read_step(struct prepared *prepared, const msgpack_object *message,
                             struct error *error)
{
    struct step *step = array_push(&prepared->steps);
    if (!step) {
        return error_no_memory(error);
    }
    *step = (struct step){.first_target = prepared->targets.count};
    if (read_operation(prepared, step, message, error)) {
        return error_within(error, "step %zu", prepared->steps.count - 1);
    }
    add_values(&prepared->values, step, error);
    msgpack_object_map arguments = value_map(message_field(message, "args"), error);
    struct given_parameters given = {0};
    for (size_t i = 0; i < arguments.size && !error->status; i++) {
        read_argument(prepared, step, &given, &arguments.ptr[i], error);
    }
    return error->status ? within_step(prepared, step, error) : STATUS_OK;
}

static struct prepared *create(struct prepared_scope scope, struct error *error)
{
    struct prepared *prepared = calloc(1, sizeof *prepared);
    if (!prepared) {
        error_no_memory(error);
        return NULL;
    }
    prepared->object = (struct object){OBJECT_PREPARED, 1, destroy};
    prepared->scope = scope;
    return prepared;
}

struct prepared *prepared_create(struct prepared_scope scope, const msgpack_object *message,
                                 struct error *error)
{
    struct prepared *prepared = create(scope, error);
    if (!prepared) {
        return NULL;
    }
    prepared->profiled = value_flag(message_field(message, "profile"), error);
    prepared->timed = value_flag(message_field(message, "timed"), error) || prepared->profiled;
    struct value field = message_field(message, "steps");
    if (!field.object) {
        error_set(error, STATUS_INVALID, "'steps' is missing");
    }
    msgpack_object_array steps = value_array(field, LIMIT_JOB_STEPS, error);
    for (size_t i = 0; i < steps.size && !error->status; i++) {
        read_step(prepared, &steps.ptr[i], error);
    }
    if (error->status) {
        destroy(&prepared->object);
        return NULL;
    }
    return prepared;
}

enum status prepared_charge(struct prepared *prepared, struct error *error)
{
    const struct values *values = &prepared->values;
    uint64_t size =
        prepared->steps.count * sizeof(struct step) +
        prepared->targets.count * sizeof(struct target) +
        2 * (values->arguments.count * sizeof(struct argument) + values->constants.count);
    if (!account_check(prepared->scope.account, size, error)) {
        prepared->charge = size;
        account_charge(prepared->scope.account, size);
    }
    return error->status;
}

static enum status apply_change(struct prepared *prepared, const msgpack_object change[3],
                                struct error *error)
{
    size_t index = value_uint((struct value){&change[0], "a change's step"}, SIZE_MAX, error);
    size_t entry = value_uint((struct value){&change[1], "a change's argument"}, SIZE_MAX, error);
    if (error->status || index >= prepared->steps.count ||
        entry >= prepared->steps.items[index].target_count) {
        return error_set(error, STATUS_NOT_FOUND,
                         "the prepared job has no argument %zu in a step %zu", entry, index);
    }
    const struct step *step = &prepared->steps.items[index];
    struct target target = prepared->targets.items[step->first_target + entry];
    prepared->changes.items[prepared->changes.count++] = (struct changed_target){step, target};
    if (assign(prepared, step, target, &change[2], &prepared->changed, error)) {
        return within_step(prepared, step, error);
    }
    return STATUS_OK;
}

static bool copy_values(struct values *to, const struct values *from)
{
    return array_copy(&to->arguments, &from->arguments) &&
           array_copy(&to->constants, &from->constants);
}

// Takes time only for what the last run changed, however long the job is.
static bool undo_changes(struct prepared *prepared)
{
    const struct values *from = &prepared->values;
    struct values *to = &prepared->changed;
    if (to->constants.capacity == 0) {
        return copy_values(to, from);
    }
    const struct step *restored = NULL;
    while (prepared->changes.count) {
        const struct changed_target *change = &prepared->changes.items[--prepared->changes.count];
        const struct step *step = change->step;
        size_t index = step->first_argument + change->target.index;
        if (change->target.kind == TARGET_ARGUMENT) {
            to->arguments.items[index] = from->arguments.items[index];
        } else if (step != restored) {
            memcpy(to->constants.items + step->first_constant,
                   from->constants.items + step->first_constant,
                   step->kernel->interface.constants_size);
            restored = step;
        }
    }
    return true;
}

static enum status apply_changes(struct prepared *prepared, msgpack_object_array changes,
                                 struct error *error)
{
    if (changes.size % 3 || prepared->steps.count == 0) {
        return error_set(error, STATUS_INVALID, "changes come in threes: step, argument, value");
    }
    if (!undo_changes(prepared) || !array_reserve(&prepared->changes, changes.size / 3)) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < changes.size && !error->status; i += 3) {
        apply_change(prepared, &changes.ptr[i], error);
    }
    return error->status;
}

struct prepared *prepared_derive(struct prepared *base, msgpack_object_array changes,
                                 struct error *error)
{
    struct prepared *prepared = create(base->scope, error);
    if (!prepared) {
        return NULL;
    }
    prepared->timed = base->timed;
    prepared->profiled = base->profiled;
    prepared->instrumented_steps = base->instrumented_steps;
    const struct values *values = changes.size ? &base->changed : &base->values;
    if ((!changes.size || !apply_changes(base, changes, error)) &&
        !(array_copy(&prepared->steps, &base->steps) &&
          array_copy(&prepared->targets, &base->targets) &&
          copy_values(&prepared->values, values))) {
        error_no_memory(error);
    }
    hold(prepared, base, error);
    for (size_t i = 0; i < prepared->values.arguments.count && !error->status; i++) {
        hold(prepared, argument_resource(&prepared->values.arguments.items[i]), error);
    }
    if (error->status || prepared_charge(prepared, error)) {
        destroy(&prepared->object);
        return NULL;
    }
    return prepared;
}

bool prepared_takes_number(const struct prepared *prepared, uint64_t step_index, uint64_t entry)
{
    if (step_index >= prepared->steps.count ||
        entry >= prepared->steps.items[step_index].target_count) {
        return false;
    }
    const struct step *step = &prepared->steps.items[step_index];
    struct target target = prepared->targets.items[step->first_target + entry];
    if (target.kind != TARGET_ARGUMENT) {
        return true;
    }
    enum argument_kind kind = rule_of(step, target.index)->kind;
    return kind == ARGUMENT_COUNT || kind == ARGUMENT_NUMBER || kind == ARGUMENT_FLAG ||
           kind == ARGUMENT_SIZE;
}

enum status prepared_expand(struct prepared *prepared, msgpack_object_array changes,
                            struct job *job)
{
    if (changes.size && apply_changes(prepared, changes, job->error)) {
        return job->error->status;
    }
    const struct values *values = changes.size ? &prepared->changed : &prepared->values;
    job->wants_time = prepared->timed;
    job->bulk = prepared->timed;
    job->timed = prepared->timed;
    if ((prepared->instrumented_steps || prepared->profiled) &&
        report_begin(job, prepared->instrumented_steps, prepared->profiled)) {
        return job->error->status;
    }
    for (size_t i = 0; i < prepared->steps.count; i++) {
        struct step *step = &prepared->steps.items[i];
        const struct argument *arguments = values->arguments.items + step->first_argument;
        step->first_command = job->arrays.commands.count;
        if (step->kernel) {
            dispatch_expand(job, step->kernel, step->set_blocks, arguments,
                            values->constants.items + step->first_constant);
        } else {
            builtin_expand(step->builtin, job, arguments);
        }
        if (job->error->status) {
            return within_step(prepared, step, job->error);
        }
        job_end_step(job);
        step->end_command = job->arrays.commands.count;
        if (job->report) {
            report_end_step(job);
        }
    }
    return job->error->status;
}

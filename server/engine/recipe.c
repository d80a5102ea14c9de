// A job's steps with every name resolved.
#include "server/engine/recipe.h"

#include <stdlib.h>

#include "server/engine/dispatch.h"
#include "server/ops/table.h"

// A few bytes of message can ask for 64 KiB of constants, so these need a limit of their own.
enum {
    MAX_CONSTANT_BYTES = 64 << 20
};

static void destroy(struct object *object)
{
    struct recipe *recipe = (struct recipe *)object;
    recipe->client->account.used -= recipe->charge;
    for (size_t i = 0; i < recipe->held.count; i++) {
        object_release(recipe->held.items[i]);
    }
    free(recipe->held.items);
    free(recipe->steps.items);
    free(recipe->targets.items);
    free(recipe->values.arguments.items);
    free(recipe->values.constants.items);
    free(recipe->changed.arguments.items);
    free(recipe->changed.constants.items);
    free(recipe->changes.items);
    free(recipe);
}

static void hold(struct recipe *recipe, struct object *object, struct error *error)
{
    struct object **entry = array_push(&recipe->held);
    if (entry) {
        *entry = object;
        object_retain(object);
    } else {
        error_no_memory(error);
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

static enum status within_step(const struct recipe *recipe, const struct step *step,
                               struct error *error)
{
    struct text name = step->kernel ? step->kernel->interface.name : text_of(step->builtin->name);
    return error_within(error, "step %td (%.*s)", step - recipe->steps.items, TEXT_ARGUMENTS(name));
}

static enum status assign(const struct recipe *recipe, const struct step *step,
                          struct target target, const msgpack_object *value, struct values *values,
                          struct error *error)
{
    if (target.kind == TARGET_ARGUMENT) {
        argument_read(&values->arguments.items[step->first_argument + target.index],
                      rule_of(step, target.index), value, recipe->client, error);
    } else if (target.kind == TARGET_PARAMETER) {
        parameter_store(&step->kernel->interface.parameters.items[target.index], value,
                        values->constants.items + step->first_constant, error);
    }
    return error->status ? error_within(error, "'%.*s'", TEXT_ARGUMENTS(name_of(step, target)))
                         : STATUS_OK;
}

static enum status read_operation(struct recipe *recipe, struct step *step,
                                  const msgpack_object *message, struct error *error)
{
    struct text operation = value_text(message_field(message, "op"), error);
    if (!text_is(operation, "dispatch")) {
        step->builtin = builtin_find(operation, error);
        return error->status;
    }
    step->kernel =
        client_find(recipe->client, message_field(message, "kernel"), OBJECT_KERNEL, error);
    if (step->kernel) {
        hold(recipe, &step->kernel->object, error);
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

static enum status read_argument(struct recipe *recipe, struct step *step,
                                 const msgpack_object_kv *entry, struct error *error)
{
    struct text name = value_text((struct value){&entry->key, "an argument's name"}, error);
    struct target *target = array_push(&recipe->targets);
    if (!target) {
        return error_no_memory(error);
    }
    step->target_count++;
    *target = step->kernel
                  ? dispatch_resolve(step, name, &entry->val, error)
                  : (struct target){TARGET_ARGUMENT, builtin_resolve(step->builtin, name, error)};
    if (error->status || entry->val.type == MSGPACK_OBJECT_NIL) {
        return error->status;
    }
    if (target->kind != TARGET_ARGUMENT) {
        return assign(recipe, step, *target, &entry->val, &recipe->values, error);
    }
    struct argument *argument =
        &recipe->values.arguments.items[step->first_argument + target->index];
    if (argument->given) {
        return error_set(error, STATUS_INVALID, "'%.*s' is given twice, the second time as '%.*s'",
                         TEXT_ARGUMENTS(name_of(step, *target)), TEXT_ARGUMENTS(name));
    }
    if (!assign(recipe, step, *target, &entry->val, &recipe->values, error) &&
        argument->range.buffer) {
        hold(recipe, &argument->range.buffer->object, error);
    }
    return error->status;
}

static enum status read_step(struct recipe *recipe, const msgpack_object *message,
                             struct error *error)
{
    struct step *step = array_push(&recipe->steps);
    if (!step) {
        return error_no_memory(error);
    }
    *step = (struct step){.first_target = recipe->targets.count};
    if (read_operation(recipe, step, message, error)) {
        return error_within(error, "step %zu", recipe->steps.count - 1);
    }
    add_values(&recipe->values, step, error);
    msgpack_object_map arguments = value_map(message_field(message, "args"), error);
    for (size_t i = 0; i < arguments.size && !error->status; i++) {
        read_argument(recipe, step, &arguments.ptr[i], error);
    }
    return error->status ? within_step(recipe, step, error) : STATUS_OK;
}

static struct recipe *create(struct client *client, struct error *error)
{
    struct recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe) {
        error_no_memory(error);
        return NULL;
    }
    recipe->object = (struct object){OBJECT_RECIPE, 1, client->engine, destroy};
    recipe->client = client;
    return recipe;
}

struct recipe *recipe_create(struct client *client, const msgpack_object *message,
                             struct error *error)
{
    struct recipe *recipe = create(client, error);
    if (!recipe) {
        return NULL;
    }
    recipe->timed = value_flag(message_field(message, "timed"), error);
    struct value field = message_field(message, "steps");
    if (!field.object) {
        error_set(error, STATUS_INVALID, "'steps' is missing");
    }
    msgpack_object_array steps = value_array(field, LIMIT_JOB_STEPS, error);
    for (size_t i = 0; i < steps.size && !error->status; i++) {
        read_step(recipe, &steps.ptr[i], error);
    }
    if (error->status) {
        destroy(&recipe->object);
        return NULL;
    }
    return recipe;
}

enum status recipe_charge(struct recipe *recipe, struct error *error)
{
    const struct values *values = &recipe->values;
    uint64_t size =
        recipe->steps.count * sizeof(struct step) + recipe->targets.count * sizeof(struct target) +
        2 * (values->arguments.count * sizeof(struct argument) + values->constants.count);
    if (!account_check(&recipe->client->account, size, error)) {
        recipe->charge = size;
        recipe->client->account.used += size;
    }
    return error->status;
}

static enum status apply_change(struct recipe *recipe, const msgpack_object change[3],
                                struct error *error)
{
    size_t index = value_uint((struct value){&change[0], "a change's step"}, SIZE_MAX, error);
    size_t entry = value_uint((struct value){&change[1], "a change's argument"}, SIZE_MAX, error);
    if (error->status || index >= recipe->steps.count ||
        entry >= recipe->steps.items[index].target_count) {
        return error_set(error, STATUS_NOT_FOUND,
                         "the prepared job has no argument %zu in a step %zu", entry, index);
    }
    const struct step *step = &recipe->steps.items[index];
    struct target target = recipe->targets.items[step->first_target + entry];
    recipe->changes.items[recipe->changes.count++] = (struct touched){step, target};
    if (assign(recipe, step, target, &change[2], &recipe->changed, error)) {
        return within_step(recipe, step, error);
    }
    return STATUS_OK;
}

static bool copy_values(struct values *to, const struct values *from)
{
    return array_copy(&to->arguments, &from->arguments) &&
           array_copy(&to->constants, &from->constants);
}

// Takes time only for what the last run changed, however long the job is.
static bool undo_changes(struct recipe *recipe)
{
    const struct values *from = &recipe->values;
    struct values *to = &recipe->changed;
    if (to->constants.capacity == 0) {
        return copy_values(to, from);
    }
    const struct step *restored = NULL;
    while (recipe->changes.count) {
        const struct touched *change = &recipe->changes.items[--recipe->changes.count];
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

static enum status apply_changes(struct recipe *recipe, msgpack_object_array changes,
                                 struct error *error)
{
    if (changes.size % 3 || recipe->steps.count == 0) {
        return error_set(error, STATUS_INVALID, "changes come in threes: step, argument, value");
    }
    if (!undo_changes(recipe) || !array_reserve(&recipe->changes, changes.size / 3)) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < changes.size && !error->status; i += 3) {
        apply_change(recipe, &changes.ptr[i], error);
    }
    return error->status;
}

struct recipe *recipe_derive(struct recipe *base, msgpack_object_array changes, struct error *error)
{
    struct recipe *recipe = create(base->client, error);
    if (!recipe) {
        return NULL;
    }
    recipe->timed = base->timed;
    const struct values *values = changes.size ? &base->changed : &base->values;
    if ((!changes.size || !apply_changes(base, changes, error)) &&
        !(array_copy(&recipe->steps, &base->steps) &&
          array_copy(&recipe->targets, &base->targets) && copy_values(&recipe->values, values))) {
        error_no_memory(error);
    }
    hold(recipe, &base->object, error);
    for (size_t i = 0; i < recipe->values.arguments.count && !error->status; i++) {
        if (recipe->values.arguments.items[i].range.buffer) {
            hold(recipe, &recipe->values.arguments.items[i].range.buffer->object, error);
        }
    }
    if (error->status || recipe_charge(recipe, error)) {
        destroy(&recipe->object);
        return NULL;
    }
    return recipe;
}

bool recipe_takes_number(const struct recipe *recipe, uint64_t step_index, uint64_t entry)
{
    if (step_index >= recipe->steps.count ||
        entry >= recipe->steps.items[step_index].target_count) {
        return false;
    }
    const struct step *step = &recipe->steps.items[step_index];
    struct target target = recipe->targets.items[step->first_target + entry];
    if (target.kind != TARGET_ARGUMENT) {
        return true;
    }
    enum argument_kind kind = rule_of(step, target.index)->kind;
    return kind == ARGUMENT_COUNT || kind == ARGUMENT_NUMBER || kind == ARGUMENT_FLAG ||
           kind == ARGUMENT_SIZE;
}

enum status recipe_expand(struct recipe *recipe, msgpack_object_array changes, struct job *job)
{
    if (changes.size && apply_changes(recipe, changes, job->error)) {
        return job->error->status;
    }
    const struct values *values = changes.size ? &recipe->changed : &recipe->values;
    job->wants_time = recipe->timed;
    job->slow = recipe->timed;
    job->timed = recipe->timed;
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct step *step = &recipe->steps.items[i];
        const struct argument *arguments = values->arguments.items + step->first_argument;
        if (step->kernel) {
            dispatch_expand(job, step, arguments, values->constants.items + step->first_constant);
        } else {
            builtin_expand(step->builtin, job, arguments);
        }
        if (job->error->status) {
            return within_step(recipe, step, job->error);
        }
        job_end_step(job);
    }
    return STATUS_OK;
}

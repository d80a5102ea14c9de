// A step's arguments. Values are encoded when they are set, so a run only copies them.
#include <stdio.h>
#include <stdlib.h>

#include "client/lib/base/descriptor.h"
#include "client/lib/job/job.h"
#include "proto/protocol.h"

kiln_argument *kiln_step_argument(kiln_step *step, const char *name)
{
    for (size_t i = 0; step && name && i < step->arguments.count; i++) {
        if (strcmp(step->arguments.items[i]->name, name) == 0) {
            return step->arguments.items[i];
        }
    }
    return NULL;
}

static kiln_argument *find_or_add(kiln_step *step, const char *name, enum argument_kind kind)
{
    kiln_argument *argument = kiln_step_argument(step, name);
    if (argument || !step) {
        return argument;
    }
    struct error *error = &step->job->error;
    if (!name) {
        error_set(error, STATUS_INVALID, "an argument's name is NULL");
        return NULL;
    }
    if (step->job->prepared) {
        error_set(error, STATUS_INVALID, "'%s' must first be given before kiln_job_prepare", name);
        return NULL;
    }
    size_t name_size = strlen(name) + 1;
    argument = array_reserve(&step->arguments, 1) ? calloc(1, sizeof *argument + name_size) : NULL;
    if (!argument) {
        error_no_memory(error);
        return NULL;
    }
    argument->step = step;
    argument->index = step->arguments.count;
    argument->kind = kind;
    memcpy(argument->name, name, name_size);
    step->arguments.items[step->arguments.count++] = argument;
    return argument;
}

// Returns whether the argument may take a new value of this kind, and notes that it does.
static bool begin_change(kiln_argument *argument, enum argument_kind kind)
{
    if (!argument) {
        return false;
    }
    kiln_job *job = argument->step->job;
    if (argument->kind != kind) {
        error_set(&job->error, STATUS_INVALID,
                  kind == ARGUMENT_RANGE ? "'%s' is a value, so it cannot be bound or moved"
                                         : "'%s' is a range of a buffer, so it cannot be set",
                  argument->name);
        return false;
    }
    if (job->prepared && !argument->changed) {
        if (!array_reserve(&job->changed, 1)) {
            error_no_memory(&job->error);
            return false;
        }
        job->changed.items[job->changed.count++] = argument;
        argument->changed = true;
    }
    argument->numbers.count = 0;
    argument->text.bytes.count = 0;
    return true;
}

kiln_argument *kiln_step_bind_range(kiln_step *step, const char *name, kiln_buffer *buffer,
                                    uint64_t offset, uint64_t size)
{
    kiln_argument *argument = find_or_add(step, name, ARGUMENT_RANGE);
    if (!begin_change(argument, ARGUMENT_RANGE) ||
        job_check_object(step->job, (struct object *)buffer, name)) {
        return NULL;
    }
    argument->rebound |=
        argument->changed && (buffer != argument->buffer || size != argument->size);
    object_retain(&buffer->object);
    object_release((struct object *)argument->buffer);
    argument->buffer = buffer;
    argument->offset = offset;
    argument->size = size;
    argument->cropped = false;
    return argument;
}

kiln_argument *kiln_step_bind(kiln_step *step, const char *name, kiln_buffer *buffer)
{
    return kiln_step_bind_range(step, name, buffer, 0, KILN_REST);
}

void kiln_argument_move(kiln_argument *argument, uint64_t offset)
{
    if (begin_change(argument, ARGUMENT_RANGE)) {
        argument->offset = offset;
    }
}

void kiln_argument_crop(kiln_argument *argument, const uint32_t origin[3], const uint32_t extent[3])
{
    if (!begin_change(argument, ARGUMENT_RANGE)) {
        return;
    }
    if (!argument->buffer || !argument->buffer->desc.texture || !origin || !extent) {
        error_set(&argument->step->job->error, STATUS_INVALID,
                  "cropping '%s' takes a texture, an origin and an extent", argument->name);
        return;
    }
    argument->cropped = true;
    memcpy(argument->box.origin, origin, sizeof argument->box.origin);
    memcpy(argument->box.extent, extent, sizeof argument->box.extent);
}

void kiln_argument_follow(kiln_argument *argument, kiln_clock clock)
{
    static const char *const names[] = {[KILN_FRAME] = "frame", [KILN_TIME] = "time"};
    if (!argument) {
        return;
    }
    kiln_job *job = argument->step->job;
    if (argument->kind != ARGUMENT_VALUE || (unsigned)clock >= COUNT_OF(names)) {
        error_set(&job->error, STATUS_INVALID,
                  "'%s': only a value can follow a clock, which is KILN_FRAME or KILN_TIME",
                  argument->name);
        return;
    }
    if (!argument->clock) {
        if (!array_reserve(&job->clock_arguments, 1)) {
            error_no_memory(&job->error);
            return;
        }
        job->clock_arguments.items[job->clock_arguments.count++] = argument;
    }
    argument->clock = names[clock];
}

void kiln_argument_set(kiln_argument *argument, kiln_type type, const void *values, size_t count)
{
    if (!begin_change(argument, ARGUMENT_VALUE)) {
        return;
    }
    struct error *error = &argument->step->job->error;
    if (!kiln_type_size(type)) {
        error_set(error, STATUS_INVALID, "'%s': %d is not a kiln_type", argument->name, (int)type);
    } else if (count && !values) {
        error_set(error, STATUS_INVALID, "the values of '%s' are NULL", argument->name);
    } else if (count > LIMIT_MESSAGE_VALUES) {
        error_set(error, STATUS_OVER_LIMIT,
                  "'%s' has %zu values, over the limit of %d: put them in a buffer", argument->name,
                  count, LIMIT_MESSAGE_VALUES);
    } else if (!array_reserve(&argument->numbers, count)) {
        error_no_memory(error);
    } else {
        for (size_t i = 0; i < count; i++) {
            argument->numbers.items[argument->numbers.count++] = number_read(type, values, i);
        }
    }
}

kiln_argument *kiln_step_set(kiln_step *step, const char *name, kiln_type type, const void *values,
                             size_t count)
{
    kiln_argument *argument = find_or_add(step, name, ARGUMENT_VALUE);
    kiln_argument_set(argument, type, values, count);
    return argument;
}

kiln_argument *kiln_step_set_number(kiln_step *step, const char *name, double value)
{
    return kiln_step_set(step, name, KILN_FLOAT64, &value, 1);
}

kiln_argument *kiln_step_set_text(kiln_step *step, const char *name, const char *value)
{
    kiln_argument *argument = find_or_add(step, name, ARGUMENT_VALUE);
    if (!begin_change(argument, ARGUMENT_VALUE)) {
        return NULL;
    }
    if (!value) {
        error_set(&step->job->error, STATUS_INVALID, "the text of '%s' is NULL", name);
        return NULL;
    }
    writer_string(&argument->text, value);
    if (argument->text.failed) {
        error_no_memory(&step->job->error);
    }
    return argument;
}

kiln_argument *kiln_step_set_sampler(kiln_step *step, const char *name,
                                     const kiln_sampler_desc *sampler)
{
    static const char *const filters[] = {
        [KILN_LINEAR] = "linear", [KILN_POINT] = "point", [KILN_TRILINEAR] = "trilinear"};
    static const char *const comparisons[] = {
        [KILN_NO_COMPARE] = "",
        [KILN_LESS] = "_compare_less",
        [KILN_EQUAL] = "_compare_equal",
        [KILN_LESS_EQUAL] = "_compare_lessequal",
        [KILN_GREATER] = "_compare_greater",
        [KILN_NOT_EQUAL] = "_compare_notequal",
        [KILN_GREATER_EQUAL] = "_compare_greaterequal",
    };
    static const char *const wraps[] = {
        [KILN_CLAMP] = "clamp",   [KILN_REPEAT] = "repeat",
        [KILN_MIRROR] = "mirror", [KILN_MIRROR_ONCE] = "mirroronce",
        [KILN_BORDER] = "border",
    };
    kiln_sampler_desc desc = {0};
    if (!step || descriptor_copy(&desc, sizeof desc, sampler, &step->job->error)) {
        return NULL;
    }
    bool is_known = (unsigned)desc.filter < COUNT_OF(filters) &&
                    (unsigned)desc.compare < COUNT_OF(comparisons) && desc.anisotropy <= 16;
    for (size_t axis = 0; axis < COUNT_OF(desc.wrap); axis++) {
        is_known &= (unsigned)desc.wrap[axis] < COUNT_OF(wraps);
    }
    if (!is_known) {
        error_set(&step->job->error, STATUS_INVALID,
                  "a sampler takes a kiln_filter, three of kiln_wrap, an anisotropy of up to 16, "
                  "and a kiln_compare");
        return NULL;
    }
    char state[96];
    snprintf(state, sizeof state, "%s_%su_%sv_%sw_aniso%u%s", filters[desc.filter],
             wraps[desc.wrap[0]], wraps[desc.wrap[1]], wraps[desc.wrap[2]], desc.anisotropy,
             comparisons[desc.compare]);
    return kiln_step_set_text(step, name, state);
}

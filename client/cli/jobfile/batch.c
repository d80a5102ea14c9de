// Records the steps of a job file as a prepared job.
#include "client/cli/jobfile/batch.h"

#include <stdlib.h>

#include "client/cli/jobfile/drawn.h"
#include "client/cli/jobfile/readback.h"
#include "client/cli/jobfile/resource.h"

static kiln_buffer **place_of(struct batch *batch, const struct resource *resource)
{
    return &batch->after.buffers[resource - batch->plan->resources];
}

static kiln_buffer *buffer_of(struct batch *batch, struct reference reference)
{
    return reference_within(reference, *place_of(batch, reference.resource));
}

// Call it for each step that is added to the job.
static void note_origin(struct batch *batch, const struct step *step)
{
    APPEND(&batch->origins, batch->plan->error, step);
}

static double clock_value(const struct plan *plan, kiln_clock clock, uint64_t frame)
{
    return (double)frame * (clock == KILN_TIME ? plan->timestep : 1);
}

static void record_parameter(struct batch *batch, kiln_step *added,
                             const struct parameter *parameter, uint64_t iteration)
{
    if (parameter->kind == PARAMETER_NUMBERS) {
        kiln_step_set(added, parameter->name, parameter->type, parameter->numbers,
                      parameter->count);
    } else if (parameter->kind == PARAMETER_TEXT) {
        kiln_step_set_text(added, parameter->name, parameter->text);
    } else if (parameter->kind == PARAMETER_INDEX) {
        kiln_step_set_number(added, parameter->name, (double)iteration);
    } else {
        kiln_clock clock = parameter->kind == PARAMETER_TIME ? KILN_TIME : KILN_FRAME;
        double value = clock_value(batch->plan, clock, batch->frame);
        kiln_argument *argument = kiln_step_set_number(added, parameter->name, value);
        kiln_argument_follow(argument, clock);
        APPEND(&batch->clock_arguments, batch->plan->error,
               (struct clock_argument){argument, clock});
    }
}

// Gives a draw step the shape of its positions. The step's own `set` is applied later, and wins.
static void record_elements(struct batch *batch, kiln_step *added, struct reference positions)
{
    const kiln_resource *element = positions.resource->element;
    if (element && element->stride > 3 * sizeof(float)) {
        kiln_step_set_number(added, "stride", element->stride);
    }
    if (positions.resource->appended) {
        kiln_step_bind(added, "count", kiln_buffer_counter(buffer_of(batch, positions)));
    }
}

static kiln_step *record_run(struct batch *batch, const struct step *step, uint64_t iteration)
{
    kiln_step *added;
    if (!step->kernel) {
        added = kiln_job_builtin(batch->job, step->builtin);
    } else if (step->indirect) {
        added = kiln_job_dispatch_indirect(batch->job, step->kernel, buffer_of(batch, step->from),
                                           step->from_offset);
    } else {
        added = kiln_job_dispatch(batch->job, step->kernel, step->unit, step->size[0],
                                  step->size[1], step->size[2]);
    }
    note_origin(batch, step);
    for (size_t i = 0; i < step->bindings.count; i++) {
        const struct step_binding *binding = &step->bindings.items[i];
        kiln_step_bind(added, binding->name, buffer_of(batch, binding->to));
        if (!step->kernel && strcmp(step->builtin, "draw") == 0 &&
            strcmp(binding->name, "positions") == 0) {
            record_elements(batch, added, binding->to);
            drawn_bind(binding->to.resource, step, added);
        }
    }
    for (size_t i = 0; i < step->parameters.list.count; i++) {
        record_parameter(batch, added, &step->parameters.list.items[i], iteration);
    }
    return added;
}

static void record_fill(struct batch *batch, const struct step *step)
{
    kiln_buffer *to = buffer_of(batch, step->to);
    const struct resource *resource = step->to.resource;
    if (step->to.counter) {
        kiln_job_fill(batch->job, to, 0, sizeof step->word, step->word);
    } else if (!resource->element) {
        resource_clear(batch->job, to, step->colour);
    } else if (step->pattern) {
        uint32_t header = resource->element->header;
        kiln_job_copy(batch->job, to, header, step->pattern, header, KILN_REST);
    } else {
        kiln_job_fill(batch->job, to, resource->element->header, KILN_REST, step->word);
    }
    note_origin(batch, step);
}

static enum status record_read(struct batch *batch, const struct step *step)
{
    struct error *error = batch->plan->error;
    const struct readback *readback = step->readback;
    batch->bytes_read += readback->bytes;
    if (batch->bytes_read > LIMIT_BULK_BYTES) {
        return node_fail(step->node, error, "with this, a frame reads more than %d MiB",
                         LIMIT_BULK_BYTES >> 20);
    }
    struct capture *capture = NULL;
    if (!array_reserve(&batch->captures, 1) ||
        !(capture = calloc(1, sizeof *capture + readback->bytes))) {
        return error_no_memory(error);
    }
    batch->captures.items[batch->captures.count++] = capture;
    capture->step = step;

    kiln_buffer *from = buffer_of(batch, step->from);
    kiln_argument *source = NULL;
    if (readback->converted) {
        kiln_step *convert = kiln_job_builtin(batch->job, "convert");
        source = kiln_step_bind(convert, "from", from);
        kiln_step_bind(convert, "to", from = readback->converted);
        note_origin(batch, step);
    }
    kiln_step *read = kiln_job_read(batch->job, from, 0, readback->bytes, capture->data);
    note_origin(batch, step);
    if (readback->cropped && !readback->element) {
        kiln_argument_crop(source ? source : kiln_step_argument(read, "from"), readback->origin,
                           readback->extent);
    }
    if (readback->appended) {
        kiln_job_read(batch->job, kiln_buffer_counter(from), 0, sizeof capture->counter,
                      &capture->counter);
        note_origin(batch, step);
    }
    return error->status;
}

static void record_snapshot(struct batch *batch, const struct step *step)
{
    if (step->readback->snapshot) {
        kiln_job_copy(batch->job, step->readback->snapshot, 0, buffer_of(batch, step->from), 0,
                      KILN_REST);
        note_origin(batch, step);
    }
}

static void record_swap(struct batch *batch, const struct step *step)
{
    kiln_buffer **first = place_of(batch, step->from.resource);
    kiln_buffer **second = place_of(batch, step->to.resource);
    kiln_buffer *held = *first;
    *first = *second;
    *second = held;
}

static void record(struct batch *batch, const struct steps *steps, uint64_t iteration)
{
    for (size_t i = 0; i < steps->count && !batch->plan->error->status; i++) {
        const struct step *step = &steps->items[i];
        if (batch->frame % step->every) {
            continue;
        }
        switch (step->kind) {
        case STEP_RUN:
        case STEP_BUILTIN:
        case STEP_DRAW:
            record_run(batch, step, iteration);
            break;
        case STEP_REPEAT:
            for (uint64_t inner = 0; inner < step->iterations; inner++) {
                record(batch, &step->body, inner);
            }
            break;
        case STEP_SWAP:
            record_swap(batch, step);
            break;
        case STEP_COPY:
            kiln_job_copy(batch->job, buffer_of(batch, step->to), step->to_offset,
                          buffer_of(batch, step->from), step->from_offset, step->bytes);
            note_origin(batch, step);
            break;
        case STEP_FILL:
            record_fill(batch, step);
            break;
        case STEP_MIPS:
            kiln_job_generate_mips(batch->job, buffer_of(batch, step->to));
            note_origin(batch, step);
            break;
        case STEP_READ:
            if (batch->plan->options->is_viewed) {
                record_snapshot(batch, step);
            } else {
                record_read(batch, step);
            }
            break;
        }
    }
}

// Prefixes the daemon's error message with the place in the file of the step that it refused.
static enum status locate_step_error(const struct batch *batch)
{
    static const char prefix[] = "step "; // as in "step 3 (copy): ..."
    struct error *error = batch->plan->error;
    if (strncmp(error->message, prefix, strlen(prefix)) != 0) {
        return error->status;
    }
    size_t index = strtoul(error->message + strlen(prefix), NULL, 10);
    const char *cause = strstr(error->message, ": ");
    if (!cause || index >= batch->origins.count) {
        return error->status;
    }
    memmove(error->message, cause + 2, strlen(cause + 2) + 1);
    return node_locate_error(batch->origins.items[index]->node, error);
}

struct batch *batch_create(struct plan *plan, const struct steps *steps, uint64_t frame,
                           const struct arrangement *before)
{
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch) {
        error_no_memory(plan->error);
        return NULL;
    }
    *batch = (struct batch){plan, frame, *before, *before, kiln_job_create(plan->call->client)};
    record(batch, steps, 0);
    if (debug_options_time_steps(&plan->options->debug)) {
        kiln_job_profile(batch->job);
    }
    if (!plan->error->status && command_check(plan->call, kiln_job_prepare(batch->job))) {
        locate_step_error(batch);
    }
    if (plan->error->status) {
        batch_destroy(batch);
        return NULL;
    }
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch) {
        return;
    }
    kiln_job_destroy(batch->job);
    for (size_t i = 0; i < batch->captures.count; i++) {
        free(batch->captures.items[i]);
    }
    free(batch->captures.items);
    free(batch->clock_arguments.items);
    free(batch->origins.items);
    free(batch);
}

kiln_step *batch_record_alone(struct plan *plan, const struct step *step, uint64_t frame,
                              const struct arrangement *arrangement, kiln_job *job)
{
    struct batch batch = {plan, frame, *arrangement, *arrangement, job};
    kiln_step *added = record_run(&batch, step, 0);
    free(batch.clock_arguments.items);
    free(batch.origins.items);
    return added;
}

bool batch_serves(const struct batch *batch, uint64_t frame, const struct arrangement *before)
{
    const struct plan *plan = batch->plan;
    for (size_t i = 0; i < plan->all_steps.count; i++) {
        uint64_t every = plan->all_steps.items[i]->every;
        if ((frame % every == 0) != (batch->frame % every == 0)) {
            return false;
        }
    }
    size_t size = plan->resource_count * sizeof *before->buffers;
    return memcmp(before->buffers, batch->before.buffers, size) == 0;
}

void batch_set_frame(struct batch *batch, uint64_t frame)
{
    for (size_t i = 0; i < batch->clock_arguments.count; i++) {
        const struct clock_argument *entry = &batch->clock_arguments.items[i];
        double value = clock_value(batch->plan, entry->clock, frame);
        kiln_argument_set(entry->argument, KILN_FLOAT64, &value, 1);
    }
}

enum status batch_write(const struct batch *batch, uint64_t frame)
{
    struct plan *plan = batch->plan;
    for (size_t i = 0; i < batch->captures.count && !plan->error->status; i++) {
        struct capture *capture = batch->captures.items[i];
        readback_write(plan, capture->step, frame, capture->data, capture->counter);
    }
    return plan->error->status;
}

// Such as "slime.Diffuse", "sort" or "read Trail".
static const char *name_step(struct plan *plan, const struct step *step)
{
    if (step->kernel) {
        const char *given = json_string_value(step->verb->json);
        return plan_print(plan, "%.*s.%s", (int)strcspn(given, "."), given,
                          kiln_kernel_interface(step->kernel)->name);
    }
    if (step->builtin) {
        return step->builtin;
    }
    const struct resource *resource = step->to.resource ? step->to.resource : step->from.resource;
    return plan_print(plan, "%s %s", step->verb->key, resource ? resource->node->key : "");
}

void batch_profile(const struct batch *batch, uint64_t frame, const kiln_report *report,
                   struct profile *profile)
{
    struct plan *plan = batch->plan;
    for (size_t i = 0; i < report->step_count && i < batch->origins.count; i++) {
        struct step *step = (struct step *)batch->origins.items[i];
        if (!step->profile_row) {
            const char *name = name_step(plan, step);
            const char *place = plan_print(plan, "%s:%zu", plan->root.key, step->node->line);
            if (!name || !place) {
                return;
            }
            step->profile_row = 1 + profile_add_step(profile, name, place, plan->error);
        }
        profile_add_event(profile,
                          (struct profile_event){step->profile_row - 1, frame, report->started_ns,
                                                 report->step_ns[i]},
                          plan->error);
    }
}

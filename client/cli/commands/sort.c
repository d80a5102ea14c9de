// kiln sort: a stable sort of keys, and of what goes with them.
#include <inttypes.h>

#include "client/cli/formats/output.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/operand.h"
#include "client/cli/resources/transfer.h"

struct settings {
    struct operand_options input;
    const char *output;
    bool descending;
    const char *values;
    const char *values_output;
    const char *indices;
};

// Sorts the keys into `sorted`. With `values`, it reads back how those moved.
static enum status sort(struct invocation *call, const struct operand *keys, kiln_buffer *sorted,
                        const struct operand *values, struct output *moved)
{
    const struct settings *settings = call->settings;
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "sort");
    kiln_step_bind(step, "input", keys->buffer);
    kiln_step_bind(step, "output", sorted);
    kiln_step_set_text(step, "type", scalar_name(ndarray_type(&keys->array)));
    kiln_step_set(step, "descending", KILN_BOOL, &(uint32_t){settings->descending}, 1);
    if (!values) {
        return command_check(call, kiln_job_run(job));
    }
    kiln_buffer *result = NULL;
    if (transfer_zeros(call, ndarray_type(&values->array), values->array.shape, &result)) {
        return call->error.status;
    }
    kiln_step_bind(step, "values", values->buffer);
    kiln_step_bind(step, "output_values", result);
    if (command_check(call, kiln_job_run(job))) {
        return call->error.status;
    }
    return named_array_deliver(call, result, moved);
}

static enum status sort_values(struct invocation *call, const struct operand *keys,
                               kiln_buffer *sorted, struct output *moved)
{
    const struct settings *settings = call->settings;
    struct operand_options options = settings->input;
    options.sheet.column = NULL;
    struct operand values = {0};
    if (settings->values[0] == '@' || format_of_path(settings->values) != &format_raw) {
        options.type = SCALAR_BOOL; // the keys' type is not the values'
    }
    if (operand_load(call, settings->values, &options, &values)) {
        goto done;
    }
    if (values.array.shape.size[0] != keys->array.shape.size[0]) {
        error_set(&call->error, STATUS_INVALID,
                  "%s has %" PRIu64 " keys, but %s has %" PRIu64 " values", keys->name,
                  keys->array.shape.size[0], values.name, values.array.shape.size[0]);
        goto done;
    }
    sort(call, keys, sorted, &values, moved);
done:
    ndarray_free(&values.array);
    return call->error.status;
}

static enum status sort_indices(struct invocation *call, const struct operand *keys,
                                kiln_buffer *sorted, struct output *moved)
{
    struct operand indices = {0};
    if (ndarray_init(&indices.array, SCALAR_UINT32, keys->array.shape, &call->error) ||
        ndarray_allocate(&indices.array, &call->error)) {
        goto done;
    }
    uint32_t *numbers = indices.array.storage;
    for (uint64_t i = 0; i < keys->array.shape.size[0]; i++) {
        numbers[i] = (uint32_t)i;
    }
    if (operand_upload(call, &indices) == STATUS_OK) {
        sort(call, keys, sorted, &indices, moved);
    }
done:
    ndarray_free(&indices.array);
    return call->error.status;
}

static enum status run_sort(struct invocation *call)
{
    const struct settings *settings = call->settings;
    if (!settings->values != !settings->values_output) {
        return command_misused(call, "--values and --values-out go together");
    }
    struct output outputs[3] = {0};
    size_t count = 1;
    struct output *values = settings->values ? &outputs[count++] : NULL;
    struct output *indices = settings->indices ? &outputs[count++] : NULL;
    struct operand keys = {0};
    kiln_buffer *sorted = NULL;
    if (output_plan(&outputs[0], settings->output, &call->error) ||
        (values && output_plan(values, settings->values_output, &call->error)) ||
        (indices && output_plan(indices, settings->indices, &call->error)) ||
        operand_load(call, call->operands.list.items[0], &settings->input, &keys) ||
        transfer_zeros(call, ndarray_type(&keys.array), keys.array.shape, &sorted) ||
        (values && sort_values(call, &keys, sorted, values)) ||
        (indices && sort_indices(call, &keys, sorted, indices)) ||
        (count == 1 && sort(call, &keys, sorted, NULL, NULL))) {
        goto done;
    }
    named_array_deliver(call, sorted, &outputs[0]);
done:
    ndarray_free(&keys.array);
    return output_finish(outputs, count, &call->error);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"descending", NULL, parse_flag, offsetof(struct settings, descending),
     "put the greatest first"},
    {"values", "FILE", parse_text, offsetof(struct settings, values),
     "a number that moves with each key"},
    {"values-out", "FILE", parse_text, offsetof(struct settings, values_output),
     "where to write those"},
    {"indices", "FILE", parse_text, offsetof(struct settings, indices),
     "write where each key came from, counted from 0"},
    OPERAND_OPTIONS,
    {0},
};

const struct command sort_command = {
    .name = "sort",
    .operands = "IN",
    .summary = "Sort an array, keeping equal keys in their order",
    .details = OPERAND_DETAILS,
    .example = "kiln sort scores.npy --descending -o sorted.npy --indices order.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_sort,
};

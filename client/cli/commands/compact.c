// kiln compact: keeps the flagged numbers of an array, in order.
#include <inttypes.h>

#include "client/cli/formats/output.h"
#include "client/cli/resources/operand.h"
#include "client/cli/resources/transfer.h"

struct settings {
    struct operand_options input;
    const char *output;
    const char *flags;
};

static enum status load_flags(struct invocation *call, const struct operand *input,
                              struct operand *flags)
{
    const struct settings *settings = call->settings;
    const struct operand_options options = {.type = SCALAR_UINT32};
    if (operand_load(call, settings->flags, &options, flags) == STATUS_OK &&
        flags->array.shape.size[0] != input->array.shape.size[0]) {
        error_set(&call->error, STATUS_INVALID,
                  "%s has %" PRIu64 " numbers, but %s has %" PRIu64 " flags", input->name,
                  input->array.shape.size[0], flags->name, flags->array.shape.size[0]);
    }
    return call->error.status;
}

static enum status compact(struct invocation *call, const struct operand *input, kiln_buffer *flags,
                           struct ndarray *kept)
{
    enum scalar type = ndarray_type(&input->array);
    kiln_buffer *result = NULL;
    if (transfer_zeros(call, type, input->array.shape, &result)) {
        return call->error.status;
    }
    uint32_t count = 0;
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "compact");
    kiln_step_bind(step, "input", input->buffer);
    kiln_step_bind(step, "output", result);
    kiln_step_bind(step, "count", kiln_buffer_counter(result));
    if (flags) {
        kiln_step_bind(step, "flags", flags);
    }
    kiln_job_read(job, kiln_buffer_counter(result), 0, sizeof count, &count);
    command_check(call, kiln_job_run(job));
    ndarray_init(kept, type, (struct shape){1, {count}}, &call->error);
    return transfer_read(call, result, kept);
}

static enum status run_compact(struct invocation *call)
{
    const struct settings *settings = call->settings;
    struct output output;
    struct operand input = {0};
    struct operand flags = {0};
    if (!output_plan(&output, settings->output, &call->error) &&
        !operand_load(call, call->operands.list.items[0], &settings->input, &input) &&
        !(settings->flags && load_flags(call, &input, &flags))) {
        compact(call, &input, flags.buffer, &output.array);
    }
    ndarray_free(&input.array);
    ndarray_free(&flags.array);
    return output_finish(&output, 1, &call->error);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"flags", "FILE", parse_text, offsetof(struct settings, flags),
     "keep the numbers whose flag is not 0"},
    OPERAND_OPTIONS,
    {0},
};

const struct command compact_command = {
    .name = "compact",
    .operands = "IN",
    .summary = "Keep the numbers that are flagged, or else those that are not zero",
    .details = OPERAND_DETAILS,
    .example = "kiln compact ids.npy --flags alive.npy -o living.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_compact,
};

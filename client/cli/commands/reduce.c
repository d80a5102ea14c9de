// kiln sum, min and max: an array becomes one number.
#include "client/cli/formats/output.h"
#include "client/cli/resources/operand.h"
#include "client/cli/resources/transfer.h"

static enum status reduce(struct invocation *call, const struct operand *input,
                          struct ndarray *number)
{
    const char *name = call->command->name;
    bool is_sum = strcmp(name, "sum") == 0;
    enum scalar type = ndarray_type(&input->array);
    enum scalar result_type = type;
    if (!is_sum && shape_count(&input->array.shape) == 0) {
        return error_set(&call->error, STATUS_INVALID, "%s is empty, so it has no %s", input->name,
                         name);
    }
    if (is_sum && type != SCALAR_FLOAT32) {
        result_type = type == SCALAR_INT32 ? SCALAR_INT64 : SCALAR_UINT64;
    }
    kiln_buffer *result = NULL;
    if (transfer_zeros(call, result_type, (struct shape){0}, &result)) {
        return call->error.status;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, name);
    kiln_step_bind(step, "input", input->buffer);
    kiln_step_bind(step, "result", result);
    kiln_step_set_text(step, "type", scalar_name(type));
    if (command_check(call, kiln_job_run(job))) {
        return call->error.status;
    }
    return transfer_download(call, result, false, number);
}

static enum status run_reduce(struct invocation *call)
{
    struct output output;
    struct operand input = {0};
    if (!output_plan(&output, "-", &call->error) &&
        !operand_load(call, call->operands.list.items[0], call->settings, &input)) {
        reduce(call, &input, &output.array);
    }
    ndarray_free(&input.array);
    return output_finish(&output, 1, &call->error);
}

static const struct command_option options[] = {
    OPERAND_OPTIONS,
    {0},
};

const struct command sum_command = {
    .name = "sum",
    .operands = "IN",
    .summary = "Print the sum of an array; that of integers is exact",
    .details = OPERAND_DETAILS,
    .example = "kiln sum sales.csv --column price",
    .options = options,
    .settings_size = sizeof(struct operand_options),
    .run = run_reduce,
};

const struct command min_command = {
    .name = "min",
    .operands = "IN",
    .summary = "Print the least number of an array",
    .details = OPERAND_DETAILS,
    .example = "kiln min heights.npy",
    .options = options,
    .settings_size = sizeof(struct operand_options),
    .run = run_reduce,
};

const struct command max_command = {
    .name = "max",
    .operands = "IN",
    .summary = "Print the greatest number of an array",
    .details = OPERAND_DETAILS,
    .example = "kiln max @heights",
    .options = options,
    .settings_size = sizeof(struct operand_options),
    .run = run_reduce,
};

// kiln scan: the running sums of an array.
#include <inttypes.h>

#include "client/cli/formats/output.h"
#include "client/cli/resources/named_array.h"
#include "client/cli/resources/operand.h"
#include "client/cli/resources/transfer.h"

struct settings {
    struct operand_options input;
    const char *output;
    bool exclusive;
    bool repeatable;
};

// Sums of 32-bit integers wrap, as in C. Integers of other types are refused if a sum would wrap.
static enum status check_sums(struct invocation *call, struct operand *input)
{
    const struct settings *settings = call->settings;
    const struct ndarray *array = &input->array;
    uint64_t count = shape_count(&array->shape);
    bool is_signed = ndarray_type(array) == SCALAR_INT32;
    double sum = 0;
    for (uint64_t i = 0; i + settings->exclusive < count; i++) {
        sum += number_real(ndarray_type(array), array->data + i * array->element.size);
        if (sum < INT32_MIN || sum > (is_signed ? INT32_MAX : UINT32_MAX)) {
            return error_set(&call->error, STATUS_OVER_LIMIT,
                             "%s: the sum of the first %" PRIu64
                             " numbers, %.0f, does not fit %s; give --type float32 to round the "
                             "sums, or --type uint32 or int32 to let them wrap",
                             input->name, i + 1, sum, scalar_name(ndarray_type(array)));
        }
    }
    return STATUS_OK;
}

static enum status load(struct invocation *call, struct operand *input)
{
    struct operand_options options = ((const struct settings *)call->settings)->input;
    options.sheet.wanted = SHEET_LIST;
    if (operand_open(call, call->operands.list.items[0], &options, input)) {
        return call->error.status;
    }
    struct ndarray *array = &input->array;
    bool may_wrap =
        array->element.size == sizeof(uint32_t) || number_kind(ndarray_type(array)) == 'f';
    if (operand_make_words(call, input) || (!may_wrap && check_sums(call, input))) {
        return call->error.status;
    }
    return operand_upload(call, input);
}

static enum status scan(struct invocation *call, const struct operand *input, struct output *sums)
{
    const struct settings *settings = call->settings;
    enum scalar type = ndarray_type(&input->array);
    kiln_buffer *result = NULL;
    if (transfer_zeros(call, type, (struct shape){1, {shape_count(&input->array.shape)}},
                       &result)) {
        return call->error.status;
    }
    kiln_job *job = kiln_job_create(call->client);
    kiln_step *step = kiln_job_builtin(job, "scan");
    kiln_step_bind(step, "input", input->buffer);
    kiln_step_bind(step, "output", result);
    kiln_step_set_text(step, "type", scalar_name(type));
    kiln_step_set(step, "exclusive", KILN_BOOL, &(uint32_t){settings->exclusive}, 1);
    kiln_step_set(step, "repeatable", KILN_BOOL, &(uint32_t){settings->repeatable}, 1);
    if (command_check(call, kiln_job_run(job))) {
        return call->error.status;
    }
    return named_array_deliver(call, result, sums);
}

static enum status run_scan(struct invocation *call)
{
    const struct settings *settings = call->settings;
    struct output output;
    struct operand input = {0};
    if (!output_plan(&output, settings->output, &call->error) && !load(call, &input)) {
        scan(call, &input, &output);
    }
    ndarray_free(&input.array);
    return output_finish(&output, 1, &call->error);
}

static const struct command_option options[] = {
    {"output", "OUT", parse_text, offsetof(struct settings, output),
     ".npy, .csv, .txt or .bin; - prints text", .letter = 'o', .required = true},
    {"exclusive", NULL, parse_flag, offsetof(struct settings, exclusive),
     "leave each number out of its own sum"},
    {"repeatable", NULL, parse_flag, offsetof(struct settings, repeatable),
     "add floats in a fixed order, which is slower"},
    OPERAND_OPTIONS,
    {0},
};

const struct command scan_command = {
    .name = "scan",
    .operands = "IN",
    .summary = "Write the running sums of an array",
    .details = OPERAND_DETAILS,
    .example = "kiln scan counts.npy --exclusive -o offsets.npy",
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = run_scan,
};

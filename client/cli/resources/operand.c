// The inputs and results of the arithmetic commands.
#include "client/cli/resources/operand.h"

#include <inttypes.h>

#include "client/cli/formats/format.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/transfer.h"

enum status operand_parse_type(const char *text, void *target, struct error *error)
{
    for (enum scalar type = SCALAR_INT8; type <= SCALAR_FLOAT64; type++) {
        if (strcmp(text, scalar_name(type)) == 0) {
            *(enum scalar *)target = type;
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_INVALID, "'%s' is not a type such as float32, int32 or uint32",
                     text);
}

static enum status give_type(struct ndarray *array, enum scalar type, struct error *error)
{
    size_t size = ndarray_bytes(array);
    if (type == SCALAR_BOOL) {
        return error_set(error, STATUS_INVALID,
                         "raw bytes have no type; give one, such as --type float32");
    }
    if (size % scalar_size(type)) {
        return error_set(error, STATUS_INVALID, "its %zu bytes are no whole number of %s", size,
                         scalar_name(type));
    }
    struct ndarray bytes = *array;
    ndarray_init(array, type, (struct shape){1, {size / scalar_size(type)}}, error);
    array->data = bytes.data;
    array->storage = bytes.storage;
    element_free(&bytes.element);
    return error->status;
}

static enum status open_named(struct invocation *call, struct operand *operand)
{
    if (named_open(call, operand->name + 1, &operand->buffer)) {
        return call->error.status;
    }
    const kiln_buffer_desc *desc = kiln_buffer_describe(operand->buffer);
    if (desc->texture) { // built-ins take buffers
        transfer_download(call, operand->buffer, false, &operand->array);
        operand->buffer = NULL;
    } else {
        transfer_label(desc, &operand->array, &call->error);
    }
    return error_within(&call->error, "%s", operand->name);
}

enum status operand_open(struct invocation *call, const char *name,
                         const struct operand_options *options, struct operand *operand)
{
    struct error *error = &call->error;
    struct ndarray *array = &operand->array;
    *operand = (struct operand){.name = strcmp(name, "-") == 0 ? "standard input" : name};
    const struct read_options text_options = {.sheet = options->sheet};
    if ((name[0] != '@' && format_read_as(name, &text_options, array, error)) ||
        (!call->client && command_connect(call)) || (name[0] == '@' && open_named(call, operand))) {
        return error->status;
    }
    operand->raw = array->kind == NDARRAY_RAW;
    if (operand->raw) {
        give_type(array, options->type, error);
    } else if (element_is_record(&array->element)) {
        error_set(error, STATUS_INVALID, "it holds records; save one field alone");
    } else if (options->sheet.column && array->kind != NDARRAY_TEXT) {
        error_set(error, STATUS_INVALID, "--column is for text, and this is not");
    }
    if (error_within(error, "%s", operand->name)) {
        return error->status;
    }
    if (array->kind == NDARRAY_TEXT && options->sheet.wanted == SHEET_LIST &&
        array->shape.axes == 2) {
        diagnostic_print("%s: taking all %" PRIu64 " columns, row by row; --column picks one",
                         operand->name, array->shape.size[1]);
    }
    return options->type == SCALAR_BOOL ? STATUS_OK : operand_convert(call, operand, options->type);
}

// A named buffer is never changed, so its numbers are converted here and uploaded anew.
static enum status detach(struct invocation *call, struct operand *operand)
{
    if (!operand->array.data) {
        transfer_read(call, operand->buffer, &operand->array);
    }
    operand->buffer = NULL;
    return call->error.status;
}

enum status operand_convert(struct invocation *call, struct operand *operand, enum scalar type)
{
    if (ndarray_type(&operand->array) != type && detach(call, operand) == STATUS_OK) {
        ndarray_convert(&operand->array, type, &call->error);
    }
    return error_within(&call->error, "%s", operand->name);
}

enum status operand_make_words(struct invocation *call, struct operand *operand)
{
    if (operand->array.element.size == sizeof(uint32_t) || detach(call, operand)) {
        return call->error.status;
    }
    return operand_convert(call, operand, ndarray_word_type(&operand->array));
}

enum status operand_upload(struct invocation *call, struct operand *operand)
{
    return operand->buffer ? STATUS_OK : transfer_upload(call, &operand->array, &operand->buffer);
}

enum status operand_load(struct invocation *call, const char *name,
                         const struct operand_options *options, struct operand *operand)
{
    struct operand_options flat = *options;
    flat.sheet.wanted = SHEET_LIST;
    if (operand_open(call, name, &flat, operand) || operand_make_words(call, operand)) {
        return call->error.status;
    }
    operand->array.shape = (struct shape){1, {shape_count(&operand->array.shape)}};
    return operand_upload(call, operand);
}

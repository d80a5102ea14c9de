// Moves arrays into the daemon's buffers and back.
#include "client/cli/resources/transfer.h"

#include <inttypes.h>

#include "client/cli/formats/literal.h"
#include "client/cli/resources/texture.h"

static kiln_buffer_desc describe(const struct ndarray *array)
{
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = ndarray_bytes(array));
    if (array->kind != NDARRAY_RAW) {
        desc.type = array->element.descr;
        desc.axes = array->shape.axes;
        memcpy(desc.shape, array->shape.size, desc.axes * sizeof *desc.shape);
    }
    return desc;
}

enum status transfer_create(struct invocation *call, const struct ndarray *array,
                            kiln_buffer **buffer)
{
    const kiln_buffer_desc desc = describe(array);
    return command_check(call, kiln_buffer_create(call->client, &desc, buffer));
}

enum status transfer_zeros(struct invocation *call, enum scalar type, struct shape shape,
                           kiln_buffer **buffer)
{
    struct ndarray label;
    if (ndarray_init(&label, type, shape, &call->error) == STATUS_OK &&
        ndarray_check_size(&label, &call->error) == STATUS_OK) {
        transfer_create(call, &label, buffer);
    }
    ndarray_free(&label);
    return call->error.status;
}

enum status transfer_upload(struct invocation *call, const struct ndarray *array,
                            kiln_buffer **buffer)
{
    if (transfer_create(call, array, buffer)) {
        return call->error.status;
    }
    return command_check(call, kiln_buffer_write(*buffer, 0, ndarray_bytes(array), array->data));
}

enum status transfer_upload_shared(struct invocation *call, const struct ndarray *array,
                                   kiln_buffer **buffer)
{
    kiln_buffer_desc desc = describe(array);
    desc.shared = true;
    desc.flags = KILN_NAMEABLE;
    if (!command_check(call, kiln_buffer_create(call->client, &desc, buffer)) && desc.size) {
        memcpy(kiln_buffer_data(*buffer), array->data, desc.size);
    }
    return call->error.status;
}

enum status transfer_label(const kiln_buffer_desc *desc, struct ndarray *array, struct error *error)
{
    if (desc->texture || (desc->format && !desc->type)) {
        return texture_array(desc, NULL, array, error);
    }
    if (!desc->type || !desc->type[0]) {
        ndarray_init(array, SCALAR_UINT8, (struct shape){1, {desc->size}}, error);
        array->kind = NDARRAY_RAW;
        return error->status;
    }
    // Any client can write a label, and the daemon does not look at it.
    *array = (struct ndarray){.shape.axes = desc->axes};
    memcpy(array->shape.size, desc->shape, sizeof desc->shape);
    if (element_parse(desc->type, &array->element, error) ||
        strcmp(array->element.descr, desc->type) != 0) {
        *error = (struct error){0};
        return error_set(error, STATUS_UNSUPPORTED,
                         "its type '%s' is not a little-endian NumPy type such as '<f4'",
                         desc->type);
    }
    if (desc->axes == 0 && desc->size != array->element.size) {
        array->shape = (struct shape){1, {desc->size / array->element.size}};
    }
    if (ndarray_check_size(array, error) == STATUS_OK && ndarray_bytes(array) != desc->size) {
        char shape[SHAPE_TEXT_BYTES];
        error_set(error, STATUS_INVALID, "its %" PRIu64 " bytes are not shape %s of %s", desc->size,
                  shape_text(&array->shape, shape), desc->type);
    }
    return error->status;
}

enum status transfer_read(struct invocation *call, kiln_buffer *buffer, struct ndarray *array)
{
    if (call->error.status || ndarray_allocate(array, &call->error)) {
        return call->error.status;
    }
    return command_check(call, kiln_buffer_read(buffer, 0, ndarray_bytes(array), array->data));
}

enum status transfer_download(struct invocation *call, kiln_buffer *buffer, bool raw,
                              struct ndarray *array)
{
    kiln_buffer_desc desc = *kiln_buffer_describe(buffer);
    if (raw) {
        desc = KILN_DESC(kiln_buffer_desc, .size = desc.size);
    }
    transfer_label(&desc, array, &call->error);
    return transfer_read(call, buffer, array);
}

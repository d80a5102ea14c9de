// Makes the buffers for a kernel's resources, and reads them back.
#include "client/cli/binding.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/interface.h"
#include "client/cli/layout.h"
#include "client/cli/transfer.h"

static enum status check_bytes(const kiln_resource *resource, uint64_t size, struct error *error)
{
    if (resource->kind == KILN_UNIFORM_BLOCK) {
        // A block's struct is often padded to a multiple of 16 bytes.
        if (size >= resource->stride && size <= (resource->stride + UINT64_C(15)) / 16 * 16) {
            return STATUS_OK;
        }
        return error_set(error, STATUS_INVALID,
                         "%" PRIu64 " bytes do not fit the block of %" PRIu32 " bytes", size,
                         resource->stride);
    }
    if (size >= resource->header &&
        (resource->stride == 0 || (size - resource->header) % resource->stride == 0)) {
        return STATUS_OK;
    }
    char header[64] = "";
    if (resource->header) {
        snprintf(header, sizeof header, "a header of %" PRIu32 " bytes and ", resource->header);
    }
    return error_set(error, STATUS_INVALID,
                     "%" PRIu64 " bytes are not %sa whole number of elements of %" PRIu32 " bytes",
                     size, header, resource->stride);
}

enum status binding_create(struct invocation *call, const kiln_resource *resource, uint64_t count,
                           kiln_buffer **buffer)
{
    if (resource->kind == KILN_UNIFORM_BLOCK && count != 1) {
        return error_set(&call->error, STATUS_INVALID,
                         "a uniform block is one element of %" PRIu32 " bytes, not %" PRIu64,
                         resource->stride, count);
    }
    uint64_t size;
    if (__builtin_mul_overflow(count, resource->stride, &size) || size > INT64_MAX) {
        return error_set(&call->error, STATUS_OVER_LIMIT,
                         "%" PRIu64 " elements of %" PRIu32 " bytes fit in no memory", count,
                         resource->stride);
    }
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = resource->header + size);
    return command_check(call, kiln_buffer_create(call->client, &desc, buffer));
}

static void note_spare_fields(const kiln_resource *resource, const struct element *element)
{
    bool by_name = element_is_record(element) && resource->fields[0]->name[0];
    for (size_t i = 0; by_name && i < element->members.count; i++) {
        const char *name = element->members.items[i].name;
        if (!interface_field(resource->fields, name)) {
            command_note("'%s' has no field '%s', so that is left out", resource->name, name);
        }
    }
}

enum status binding_upload(struct invocation *call, const kiln_resource *resource,
                           const struct ndarray *array, kiln_buffer **buffer)
{
    struct error *error = &call->error;
    if (array->kind == NDARRAY_RAW) {
        return check_bytes(resource, ndarray_bytes(array), error)
                   ? error->status
                   : transfer_upload(call, array, buffer);
    }
    struct layout layout;
    uint8_t *packed = NULL;
    if (layout_match(&layout, resource, array, error) ||
        binding_create(call, resource, layout.rows, buffer)) {
        goto done;
    }
    note_spare_fields(resource, &array->element);
    size_t size = layout.rows * layout.stride;
    if (size && !layout_is_direct(&layout)) {
        packed = calloc(size, 1);
        if (packed ? layout_pack(&layout, array->data, packed, error) : error_no_memory(error)) {
            goto done;
        }
    }
    command_check(
        call, kiln_buffer_write(*buffer, resource->header, size, packed ? packed : array->data));
done:
    free(packed);
    layout_free(&layout);
    return error->status;
}

static enum status check_label(const kiln_resource *resource, const struct ndarray *label,
                               struct error *error)
{
    if (resource->header) {
        return error_set(error, STATUS_INVALID,
                         "the kernel expects a header of %" PRIu32
                         " bytes before the elements; put the whole block from a .bin file",
                         resource->header);
    }
    struct layout layout;
    if (layout_match(&layout, resource, label, error) == STATUS_OK && !layout_is_direct(&layout)) {
        error_set(error, STATUS_INVALID,
                  "it holds %s in rows of %zu bytes, and the kernel's elements hold %s%s in %zu "
                  "bytes. A named buffer is not converted: put it again in the kernel's layout",
                  element_is_record(&label->element) ? label->element.descr
                                                     : scalar_name(ndarray_type(label)),
                  layout.row_size, kiln_type_name(resource->fields[0]->type),
                  resource->fields[1] ? " and more" : "", layout.stride);
    }
    layout_free(&layout);
    return error->status;
}

enum status binding_open(struct invocation *call, const kiln_resource *resource, const char *name,
                         kiln_buffer **buffer)
{
    struct error *error = &call->error;
    if (command_check(call, kiln_buffer_open(call->client, name, buffer))) {
        return error->status;
    }
    const kiln_buffer_desc *desc = kiln_buffer_describe(*buffer);
    struct ndarray label;
    if (transfer_label(desc, &label, error) == STATUS_OK) {
        if (label.kind == NDARRAY_RAW) {
            check_bytes(resource, desc->size, error);
        } else {
            check_label(resource, &label, error);
        }
    }
    ndarray_free(&label);
    return error->status;
}

enum status binding_download(struct invocation *call, const kiln_resource *resource,
                             kiln_buffer *buffer, struct ndarray *array)
{
    struct error *error = &call->error;
    uint64_t bytes = kiln_buffer_describe(buffer)->size - resource->header;
    uint64_t count = resource->stride ? bytes / resource->stride : 0;
    size_t size = count * resource->stride;
    struct layout layout = {0};
    uint8_t *packed = NULL;
    if (layout_array(resource, count, array, error) || ndarray_allocate(array, error) ||
        layout_match(&layout, resource, array, error)) {
        goto done;
    }
    if (size && !layout_is_direct(&layout) && !(packed = malloc(size))) {
        error_no_memory(error);
        goto done;
    }
    command_check(call,
                  kiln_buffer_read(buffer, resource->header, size, packed ? packed : array->data));
    if (packed && !error->status) {
        layout_unpack(&layout, packed, array->data);
    }
done:
    free(packed);
    layout_free(&layout);
    return error->status;
}

// Makes the buffers for a kernel's resources, and reads them back.
#include "client/cli/resources/binding.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/array/interface.h"
#include "client/cli/array/layout.h"
#include "client/cli/resources/named.h"
#include "client/cli/resources/texture.h"
#include "client/cli/resources/transfer.h"

// A typed buffer that takes one format has that format's texels, and not the shader's element.
static uint32_t stored_stride(const kiln_resource *resource)
{
    const kiln_format *format = kiln_format_find(resource->format);
    return format ? format->components * (uint32_t)kiln_type_size(format->type) : resource->stride;
}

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
    uint32_t stride = stored_stride(resource);
    if (size >= resource->header && (stride == 0 || (size - resource->header) % stride == 0)) {
        return STATUS_OK;
    }
    char header[64] = "";
    if (resource->header) {
        snprintf(header, sizeof header, "a header of %" PRIu32 " bytes and ", resource->header);
    }
    return error_set(error, STATUS_INVALID,
                     "%" PRIu64 " bytes are not %sa whole number of elements of %" PRIu32 " bytes",
                     size, header, stride);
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
    if (__builtin_mul_overflow(count, stored_stride(resource), &size) || size > INT64_MAX) {
        return error_set(&call->error, STATUS_OVER_LIMIT,
                         "%" PRIu64 " elements of %" PRIu32 " bytes fit in no memory", count,
                         resource->stride);
    }
    kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = resource->header + size, .format = resource->format);
    return command_check(call, kiln_buffer_create(call->client, &desc, buffer));
}

static void note_spare_fields(const kiln_resource *resource, const struct element *element)
{
    bool by_name = element_is_record(element) && resource->fields[0]->name[0];
    for (size_t i = 0; by_name && i < element->members.count; i++) {
        const char *name = element->members.items[i].name;
        if (!interface_field(resource->fields, name)) {
            diagnostic_print("'%s' has no field '%s', so that is left out", resource->name, name);
        }
    }
}

// A byte-address buffer has no type of its own, so NumPy's default ones become a shader's.
static enum status upload_narrowed(struct invocation *call, const kiln_resource *resource,
                                   const struct ndarray *array, kiln_buffer **buffer)
{
    char kind = number_kind(ndarray_type(array));
    kiln_field field = *resource->fields[0];
    field.type = kind == 'f' ? KILN_FLOAT32 : kind == 'i' ? KILN_INT32 : KILN_UINT32;
    kiln_resource typed = *resource;
    typed.fields = (const kiln_field *const[]){&field, NULL};
    typed.raw = false;
    struct ndarray flat = *array;
    flat.shape = (struct shape){1, {shape_count(&array->shape)}};
    return binding_upload(call, &typed, &flat, buffer);
}

enum status binding_upload(struct invocation *call, const kiln_resource *resource,
                           const struct ndarray *array, kiln_buffer **buffer)
{
    struct error *error = &call->error;
    if (resource->raw && !element_is_record(&array->element) && array->element.size == 8) {
        return upload_narrowed(call, resource, array, buffer);
    }
    if (array->kind == NDARRAY_RAW || resource->raw) {
        size_t size = ndarray_bytes(array);
        kiln_buffer_desc desc =
            KILN_DESC(kiln_buffer_desc, .size = size, .format = resource->format);
        if (check_bytes(resource, size, error) ||
            command_check(call, kiln_buffer_create(call->client, &desc, buffer))) {
            return error->status;
        }
        return command_check(call, kiln_buffer_write(*buffer, 0, size, array->data));
    }
    if (resource->format) {
        return texture_upload(call, resource, &(struct texture_choice){0}, array, buffer);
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

static bool holds_texels(const kiln_resource *resource, const kiln_buffer *buffer)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(buffer);
    return desc->texture || (desc->format && resource->kind == KILN_TYPED_BUFFER);
}

enum status binding_open(struct invocation *call, const kiln_resource *resource, const char *name,
                         kiln_buffer **buffer)
{
    struct error *error = &call->error;
    if (named_open(call, name, buffer)) {
        return error->status;
    }
    const kiln_buffer_desc *desc = kiln_buffer_describe(*buffer);
    if (texture_is_wanted(resource) && !desc->texture) {
        return error_set(error, STATUS_INVALID,
                         "it is a buffer, and the kernel takes a texture: put it with --texture");
    }
    if (holds_texels(resource, *buffer)) {
        return STATUS_OK; // the daemon checks kinds and formats
    }
    struct ndarray label;
    if (transfer_label(desc, &label, error) == STATUS_OK) {
        if (label.kind == NDARRAY_RAW || resource->raw) {
            check_bytes(resource, desc->size, error);
        } else {
            check_label(resource, &label, error);
        }
    }
    ndarray_free(&label);
    return error->status;
}

enum status binding_set_counter(struct invocation *call, kiln_buffer *buffer, uint32_t value)
{
    kiln_buffer *counter = kiln_buffer_counter(buffer);
    return counter ? command_check(call, kiln_buffer_write(counter, 0, sizeof value, &value))
                   : error_no_memory(&call->error);
}

enum status binding_get_counter(struct invocation *call, kiln_buffer *buffer, uint32_t *value)
{
    kiln_buffer *counter = kiln_buffer_counter(buffer);
    return counter ? command_check(call, kiln_buffer_read(counter, 0, sizeof *value, value))
                   : error_no_memory(&call->error);
}

uint64_t binding_capacity(const kiln_resource *resource, const kiln_buffer *buffer)
{
    uint64_t bytes = kiln_buffer_describe(buffer)->size - resource->header;
    return resource->stride ? bytes / resource->stride : 0;
}

// How many elements are worth reading.
static uint64_t count_elements(struct invocation *call, const kiln_resource *resource,
                               kiln_buffer *buffer)
{
    uint64_t capacity = binding_capacity(resource, buffer);
    uint32_t appended = 0;
    if (resource->counter != KILN_APPEND || binding_get_counter(call, buffer, &appended)) {
        return capacity;
    }
    if (appended > capacity) {
        error_set(&call->error, STATUS_OUT_OF_RANGE,
                  "%" PRIu32 " elements were appended, and the buffer has room for %" PRIu64
                  ": make it longer",
                  appended, capacity);
    }
    return appended;
}

enum status binding_download_raw(struct invocation *call, const kiln_resource *resource,
                                 kiln_buffer *buffer, struct ndarray *array)
{
    if (resource->counter != KILN_APPEND) {
        return transfer_download(call, buffer, true, array);
    }
    uint64_t size = resource->header + count_elements(call, resource, buffer) * resource->stride;
    transfer_label(&KILN_DESC(kiln_buffer_desc, .size = size), array, &call->error);
    return transfer_read(call, buffer, array);
}

enum status binding_download(struct invocation *call, const kiln_resource *resource,
                             kiln_buffer *buffer, struct ndarray *array)
{
    struct error *error = &call->error;
    if (holds_texels(resource, buffer)) {
        texture_array(kiln_buffer_describe(buffer), NULL, array, error);
        return transfer_read(call, buffer, array);
    }
    *array = (struct ndarray){0};
    uint64_t count = count_elements(call, resource, buffer);
    size_t size = count * resource->stride;
    uint8_t *elements = error->status ? NULL : malloc(size + 1); // never 0 bytes
    if (!elements) {
        return error_no_memory(error);
    }
    if (!command_check(call, kiln_buffer_read(buffer, resource->header, size, elements))) {
        layout_decode(resource, elements, count, array, error);
    }
    if (array->storage) {
        free(elements);
    } else {
        array->storage = elements;
    }
    return error->status;
}

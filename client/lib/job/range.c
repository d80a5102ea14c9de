// Arguments that are part of a buffer, a buffer's counter, or a box of a texture.
#include "client/lib/job/range.h"

#include <inttypes.h>

uint64_t range_size(const kiln_argument *range)
{
    const kiln_buffer_desc *desc = &range->buffer->desc;
    if (range->cropped) {
        return texture_bytes(desc, range->box.extent);
    }
    return range->size == KILN_REST ? desc->size - range->offset : range->size;
}

static enum status check_crop(const kiln_argument *range, struct error *error)
{
    if (texture_check_box(&range->buffer->desc, &range->box, error)) {
        return error->status;
    }
    uint64_t size = range_size(range);
    if (range->offset || (range->size != KILN_REST && range->size != size)) {
        return error_set(error, STATUS_INVALID,
                         "its box has %" PRIu64 " bytes, so give it that size and offset 0", size);
    }
    return STATUS_OK;
}

static enum status check_rows(const kiln_argument *range, uint64_t size, struct error *error)
{
    const kiln_buffer_desc *desc = &range->buffer->desc;
    if (texture_check_rows(desc, range->offset, size, error)) {
        return error->status;
    }
    if (texture_bytes(desc, texture_first_box(desc, range->offset, size).extent) != size) {
        return error_set(error, STATUS_INVALID,
                         "its rows are neither within one slice of the texture nor whole slices");
    }
    return STATUS_OK;
}

enum status range_check(const kiln_argument *range, struct error *error)
{
    const kiln_buffer *buffer = range->buffer;
    uint64_t size = range->size;
    if (object_check(&buffer->object, error) ||
        buffer_resolve(buffer, range->offset, &size, error)) {
        return error->status;
    }
    if (range->cropped) {
        return check_crop(range, error);
    }
    if (size == buffer->desc.size) {
        return STATUS_OK;
    }
    if (buffer_is_counter(buffer)) {
        return error_set(error, STATUS_INVALID, "a counter is used whole: 4 bytes at offset 0");
    }
    return buffer->desc.texture ? check_rows(range, size, error) : STATUS_OK;
}

static void write_texture(struct writer *writer, const kiln_argument *range)
{
    const kiln_buffer_desc *desc = &range->buffer->desc;
    uint64_t size = range_size(range);
    bool is_whole = size == desc->size;
    writer_map(writer, (is_whole ? 1U : 3U) + buffer_is_mip(range->buffer));
    writer_field_uint(writer, "id", range->buffer->object.id);
    if (buffer_is_mip(range->buffer)) {
        writer_field_uint(writer, "mip", range->buffer->mip);
    }
    if (!is_whole) {
        struct box box = range->cropped ? range->box : texture_first_box(desc, range->offset, size);
        buffer_write_triple(writer, "origin", box.origin);
        buffer_write_triple(writer, "extent", box.extent);
    }
}

void range_write(struct writer *writer, const kiln_argument *range)
{
    const kiln_buffer *buffer = range->buffer;
    if (buffer->desc.texture) {
        write_texture(writer, range);
    } else if (buffer_is_counter(buffer)) {
        writer_map(writer, 2);
        writer_field_uint(writer, "id", buffer->object.id);
        writer_field_bool(writer, "counter", true);
    } else {
        writer_map(writer, range->size == KILN_REST ? 2 : 3);
        writer_field_uint(writer, "id", buffer->object.id);
        writer_field_uint(writer, "offset", range->offset);
        if (range->size != KILN_REST) {
            writer_field_uint(writer, "size", range->size);
        }
    }
}

void range_write_change(struct writer *writer, const kiln_argument *range)
{
    if (range->rebound || range->buffer->desc.texture || buffer_is_counter(range->buffer)) {
        range_write(writer, range);
    } else {
        writer_uint(writer, range->offset);
    }
}

// Describes the layout of buffers and textures to the page, and reads their elements.
#include "client/cli/view/source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/core/report.h"

enum {
    MOST_COLUMNS = 64, // of a table; an element's further numbers are not shown
    LONGEST_VECTOR = 4,
};

// Adds a column for each scalar of a field. A vector's are named by `letters`.
static void add_columns(json_t *columns, const kiln_field *field, const char *letters,
                        struct error *error)
{
    uint64_t each = (uint64_t)field->rows * field->columns;
    uint64_t count = each * field->count;
    for (uint64_t i = 0; i < count && json_array_size(columns) < MOST_COLUMNS; i++) {
        char name[LIMIT_NAME_BYTES];
        if (count == 1) {
            snprintf(name, sizeof name, "%s", field->name[0] ? field->name : "value");
        } else if (count == field->columns && count <= LONGEST_VECTOR) {
            snprintf(name, sizeof name, "%s%s%c", field->name, field->name[0] ? "." : "",
                     letters[i]);
        } else {
            snprintf(name, sizeof name, "%s[%" PRIu64 "]", field->name, i);
        }
        uint64_t offset = field->offset + i / each * field->array_stride +
                          i % each / field->columns * field->row_stride +
                          i % field->columns * field->column_stride;
        report_append(columns,
                      json_pack("{so ss sI}", "name", report_string(name), "type",
                                kiln_type_name(field->type), "offset", (json_int_t)offset),
                      error);
    }
}

static kiln_field vector_field(const char *name, kiln_type type, uint64_t length, size_t offset)
{
    return (kiln_field){.name = name,
                        .type = type,
                        .count = 1,
                        .rows = 1,
                        .columns = length < UINT32_MAX ? (uint32_t)length : UINT32_MAX,
                        .offset = (uint32_t)offset,
                        .column_stride = (uint32_t)kiln_type_size(type)};
}

static bool starts_with_position(json_t *columns)
{
    for (size_t i = 0; i < 3; i++) {
        const char *name, *type;
        json_int_t offset;
        if (json_unpack(json_array_get(columns, i), "{ss ss sI}", "name", &name, "type", &type,
                        "offset", &offset) != 0 ||
            name[strlen(name) - 1] != "xyz"[i] || strcmp(type, "float32") != 0 ||
            (size_t)offset != i * sizeof(float)) {
            return false;
        }
    }
    return true;
}

static uint64_t element_count(const struct source *source, const kiln_buffer *buffer)
{
    uint64_t size = kiln_buffer_describe(buffer)->size;
    return source->stride && size > source->header ? (size - source->header) / source->stride : 0;
}

// Takes over `columns`. `shape` makes it a picture if it has all the elements, on several axes.
static void describe(struct source *source, json_t *columns, struct shape shape,
                     struct error *error)
{
    uint64_t count = element_count(source, source->buffer);
    source->holds_positions = !kiln_buffer_describe(source->buffer)->texture && !source->header &&
                              source->stride % 4 == 0 && starts_with_position(columns);
    report_set(source->about, "columns", columns, error);
    report_set(source->about, "stride", report_integer(source->stride), error);
    report_set(source->about, "count", report_integer(count), error);
    if (count > 0 && shape.axes >= 2 && shape_count(&shape) == count) {
        uint64_t width = shape.size[shape.axes - 1];
        uint64_t height = shape.size[shape.axes - 2];
        report_set(source->about, "size",
                   json_pack("[III]", (json_int_t)width, (json_int_t)height,
                             (json_int_t)(count / width / height)),
                   error);
    }
}

void source_describe_texture(struct source *source, struct error *error)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(source->buffer);
    const kiln_format *format = kiln_format_find(desc->format);
    if (!format) {
        error_set(error, STATUS_UNSUPPORTED, "this release has no format '%s'", desc->format);
        return;
    }
    kiln_field texel = vector_field("", format->type, format->components, 0);
    json_t *columns = json_array();
    add_columns(columns, &texel, "rgba", error);
    source->stride = format->components * kiln_type_size(format->type);
    describe(source, columns,
             (struct shape){3, {desc->extent[2], desc->extent[1], desc->extent[0]}}, error);
    report_set(source->about, "texture",
               json_pack("{ss sI sb}", "format", format->name, "mips", (json_int_t)desc->mips,
                         "volume", desc->texture == KILN_TEXTURE_3D),
               error);
}

// Plain numbers with a short last axis, as in (N, 3) or (H, W, 4), are shown as vectors.
static void describe_numbers(struct source *source, kiln_type type, struct shape shape,
                             struct error *error)
{
    uint64_t last = shape.axes >= 2 ? shape.size[shape.axes - 1] : 0;
    bool has_vectors = last > 0 && last <= LONGEST_VECTOR;
    kiln_field vector = vector_field("", type, has_vectors ? last : 1, 0);
    json_t *columns = json_array();
    add_columns(columns, &vector, type == KILN_UINT8 ? "rgba" : "xyzw", error);
    shape.axes -= has_vectors;
    source->stride = vector.columns * kiln_type_size(type);
    describe(source, columns, shape, error);
}

void source_describe_elements(struct source *source, const kiln_resource *element,
                              struct shape shape, struct error *error)
{
    const kiln_field *first = element->fields[0];
    source->header = element->header;
    source->stride = element->stride;
    if (first && !first->name[0] && element->stride == kiln_type_size(first->type)) {
        describe_numbers(source, first->type, shape, error);
        return;
    }
    json_t *columns = json_array();
    for (const kiln_field *const *field = element->fields; *field; field++) {
        add_columns(columns, *field, "xyzw", error);
    }
    // A job's `shape` may count an element's scalars as its last axis.
    shape.axes -= shape.axes && shape_count(&shape) != element_count(source, source->buffer);
    describe(source, columns, shape, error);
}

void source_describe_array(struct source *source, const struct ndarray *label, struct error *error)
{
    if (!element_is_record(&label->element)) {
        describe_numbers(source, (kiln_type)ndarray_type(label), label->shape, error);
        return;
    }
    json_t *columns = json_array();
    for (size_t i = 0; i < label->element.members.count; i++) {
        const struct member *member = &label->element.members.items[i];
        kiln_field field = vector_field(member->name, (kiln_type)member->type,
                                        shape_count(&member->shape), member->offset);
        add_columns(columns, &field, "xyzw", error);
    }
    source->stride = label->element.size;
    describe(source, columns, label->shape, error);
}

kiln_step *source_draw_positions(const struct source *source, kiln_job *job)
{
    kiln_step *draw = kiln_job_builtin(job, "draw");
    kiln_step_bind(draw, "positions", source->buffer);
    kiln_step_set_number(draw, "stride", (double)source->stride);
    kiln_step_set_number(draw, "size", 0);
    if (source->is_appended) {
        kiln_step_bind(draw, "count", kiln_buffer_counter(source->buffer));
    }
    return draw;
}

// A number of the request, brought within 0 to `most`.
static uint64_t bounded(const json_t *request, const char *key, uint64_t most)
{
    json_int_t given = json_integer_value(json_object_get(request, key));
    return given < 0 ? 0 : (uint64_t)given < most ? (uint64_t)given : most;
}

enum status source_read(struct invocation *call, const struct source *source, json_t *request,
                        struct reply *reply)
{
    struct error *error = &call->error;
    kiln_buffer *level = source->buffer;
    const kiln_buffer_desc *desc = kiln_buffer_describe(level);
    if (desc->mips > 1 &&
        !(level = kiln_buffer_mip(level, (uint32_t)bounded(request, "mip", desc->mips - 1)))) {
        return error_no_memory(error);
    }
    uint64_t total = element_count(source, level);
    if (source->is_appended) {
        uint32_t used = 0;
        command_check(call, kiln_buffer_read(kiln_buffer_counter(level), 0, sizeof used, &used));
        total = used < total ? used : total;
    }
    uint64_t first = bounded(request, "first", total);
    uint64_t count = bounded(request, "count", total - first);
    size_t size = count * source->stride;
    if (size > LIMIT_BULK_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "%zu MiB are past a picture's limit of %d MiB",
                         size >> 20, LIMIT_BULK_BYTES >> 20);
    }
    if (!(reply->data = malloc(size + 1))) {
        return error_no_memory(error);
    }
    uint64_t offset = source->header + first * source->stride;
    if (size > 0 && command_check(call, kiln_buffer_read(level, offset, size, reply->data))) {
        return error->status;
    }
    reply->size = size;
    reply->shown = json_pack("{sI sI sI}", "first", (json_int_t)first, "count", (json_int_t)count,
                             "total", (json_int_t)total);
    return error->status;
}

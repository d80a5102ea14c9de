// Converts between arrays and the elements of a kernel's resource.
#include "client/cli/array/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/array/interface.h"
#include "client/cli/support/append.h"

static enum scalar field_type(const kiln_field *field)
{
    return field->type == KILN_BOOL ? SCALAR_UINT32 : (enum scalar)field->type;
}

static struct shape field_shape(const kiln_field *field)
{
    const uint32_t sizes[] = {field->count, field->rows, field->columns};
    struct shape shape = {0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i] > 1) {
            shape.size[shape.axes++] = sizes[i];
        }
    }
    return shape;
}

static uint64_t field_scalars(const kiln_field *field)
{
    return (uint64_t)field->count * field->rows * field->columns;
}

static uint64_t element_scalars(const kiln_resource *resource)
{
    uint64_t count = 0;
    for (const kiln_field *const *field = resource->fields; *field; field++) {
        count += field_scalars(*field);
    }
    return count;
}

static bool has_one_type(const kiln_resource *resource)
{
    for (const kiln_field *const *field = resource->fields; *field; field++) {
        if (field_type(*field) != field_type(resource->fields[0])) {
            return false;
        }
    }
    return true;
}

// Whether the shape is, for example, (3, 2) for a matrix of two rows and three columns.
static bool is_transposed(const struct shape *shape, const kiln_field *field)
{
    return field->rows > 1 && field->rows != field->columns && shape->axes > 1 &&
           shape->size[shape->axes - 2] == field->columns &&
           shape->size[shape->axes - 1] == field->rows;
}

// Pairs the field's `index`-th scalar with a place in a row.
static enum status add_move(struct layout *layout, const kiln_field *field, uint64_t index,
                            enum scalar type, size_t offset, struct error *error)
{
    uint64_t row = index / field->columns;
    size_t buffer_offset = field->offset + row / field->rows * field->array_stride +
                           row % field->rows * field->row_stride +
                           index % field->columns * field->column_stride;
    if (buffer_offset + scalar_size(field_type(field)) > layout->stride) {
        return error_set(error, STATUS_INVALID, "field '%s' lies outside its element", field->name);
    }
    return APPEND(&layout->moves, error,
                  (struct move){offset, buffer_offset, type, field_type(field), field->name});
}

static enum status match_field(struct layout *layout, const kiln_field *field,
                               const struct element *record, struct error *error)
{
    const struct member *member = record->members.items;
    const struct member *end = member + record->members.count;
    while (member < end && !interface_is_called(field->name, field->aliases, member->name)) {
        member++;
    }
    if (member == end) {
        return error_set(error, STATUS_INVALID, "the records lack the field '%s'; they are %s",
                         field->name, record->descr);
    }
    const struct shape *shape = &member->shape;
    if (shape_count(shape) != field_scalars(field) || is_transposed(shape, field)) {
        struct shape wanted = field_shape(field);
        char texts[2][SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "the field '%s' has shape %s in records of %zu bytes, and %s in the "
                         "kernel's elements of %zu bytes",
                         field->name, shape_text(shape, texts[0]), record->size,
                         shape_text(&wanted, texts[1]), layout->stride);
    }
    for (uint64_t i = 0; i < field_scalars(field) && !error->status; i++) {
        add_move(layout, field, i, member->type, member->offset + i * scalar_size(member->type),
                 error);
    }
    return error->status;
}

// A bare element, such as a vec3, has no names to match: it takes a record's numbers in order.
static enum status match_bare(struct layout *layout, const kiln_field *field,
                              const struct element *record, struct error *error)
{
    uint64_t count = 0;
    for (size_t i = 0; i < record->members.count; i++) {
        const struct member *member = &record->members.items[i];
        uint64_t scalars = shape_count(&member->shape);
        for (uint64_t j = 0; j < scalars && count + j < field_scalars(field); j++) {
            add_move(layout, field, count + j, member->type,
                     member->offset + j * scalar_size(member->type), error);
        }
        count += scalars;
    }
    if (count != field_scalars(field)) {
        error_set(error, STATUS_INVALID,
                  "records of %" PRIu64 " numbers (%zu bytes) do not fit elements of %" PRIu64
                  " (%zu bytes)",
                  count, record->size, field_scalars(field), layout->stride);
    }
    return error->status;
}

// Whether some of the last axes together hold exactly `count` numbers.
static bool has_rows_of(const struct shape *shape, uint64_t count)
{
    uint64_t product = 1;
    for (uint32_t axis = shape->axes; axis > 0 && product < count; axis--) {
        product *= shape->size[axis - 1];
    }
    return product == count;
}

// How many of a plain array's numbers make an element: one for each scalar or, where the rows
// include the padding, `padded`. Returns 0 with an error if neither fits.
static uint64_t row_length(const struct ndarray *array, uint64_t scalars, uint64_t padded,
                           size_t stride, struct error *error)
{
    const struct shape *shape = &array->shape;
    uint64_t count = shape_count(shape);
    if (has_rows_of(shape, scalars)) {
        return scalars;
    }
    if (shape->axes > 1 && shape->size[shape->axes - 1] == padded) {
        return padded;
    }
    bool flat = shape->axes <= 1;
    if (flat && count % scalars == 0) {
        if (padded <= scalars || count % padded != 0 || count == 0) {
            return scalars;
        }
        error_set(error, STATUS_INVALID,
                  "%" PRIu64 " numbers could be elements with or without padding; give them the "
                  "shape (N, %" PRIu64 ") or (N, %" PRIu64 ")",
                  count, padded, scalars);
        return 0;
    }
    uint64_t length = flat ? count : shape->size[shape->axes - 1];
    error_set(error, STATUS_INVALID,
              "%s%" PRIu64 " %s (%" PRIu64 " bytes) do not fit its elements of %" PRIu64
              " numbers (%zu bytes)",
              flat ? "" : "rows of ", length, scalar_name(ndarray_type(array)),
              length * array->element.size, scalars, stride);
    return 0;
}

static enum status match_plain(struct layout *layout, const kiln_resource *resource,
                               const struct ndarray *array, struct error *error)
{
    const kiln_field *first = resource->fields[0];
    if (!resource->fields[1] && is_transposed(&array->shape, first)) {
        return error_set(error, STATUS_INVALID,
                         "its matrices have %" PRIu32 " rows and %" PRIu32
                         " columns, and the array's are the other way round",
                         first->rows, first->columns);
    }
    size_t slot_size = scalar_size(field_type(first));
    uint64_t scalars = element_scalars(resource);
    uint64_t padded = has_one_type(resource) ? resource->stride / slot_size : scalars;
    uint64_t length = row_length(array, scalars, padded, resource->stride, error);
    if (length == 0) {
        return error->status;
    }
    size_t size = array->element.size;
    layout->rows = shape_count(&array->shape) / length;
    layout->row_size = length * size;
    for (const kiln_field *const *field = resource->fields; *field; field++) {
        for (uint64_t i = 0; i < field_scalars(*field) && !error->status; i++) {
            add_move(layout, *field, i, ndarray_type(array), layout->moves.count * size, error);
        }
    }
    // Rows that include the padding are copied to the buffer byte for byte.
    for (size_t i = 0; length != scalars && i < layout->moves.count; i++) {
        struct move *move = &layout->moves.items[i];
        move->array_offset = move->buffer_offset / slot_size * size;
    }
    return error->status;
}

static enum status check_fields(const kiln_resource *resource, struct error *error)
{
    if (resource->stride == 0 || element_scalars(resource) == 0) {
        return error_set(error, STATUS_UNSUPPORTED, "its elements hold no numbers; use .bin files");
    }
    return STATUS_OK;
}

enum status layout_match(struct layout *layout, const kiln_resource *resource,
                         const struct ndarray *array, struct error *error)
{
    *layout = (struct layout){
        .rows = shape_count(&array->shape),
        .row_size = array->element.size,
        .stride = resource->stride,
    };
    if (check_fields(resource, error)) {
        return error->status;
    }
    if (!element_is_record(&array->element)) {
        return match_plain(layout, resource, array, error);
    }
    if (!resource->fields[0]->name[0]) {
        return match_bare(layout, resource->fields[0], &array->element, error);
    }
    for (const kiln_field *const *field = resource->fields; *field && !error->status; field++) {
        match_field(layout, *field, &array->element, error);
    }
    return error->status;
}

enum status layout_array(const kiln_resource *resource, uint64_t count, struct ndarray *array,
                         struct error *error)
{
    *array = (struct ndarray){.shape = {1, {count}}};
    if (check_fields(resource, error)) {
        return error->status;
    }
    if (has_one_type(resource)) {
        uint64_t scalars = element_scalars(resource);
        struct shape shape = {scalars > 1 ? 2 : 1, {count, scalars}};
        return ndarray_init(array, field_type(resource->fields[0]), shape, error);
    }
    struct element *record = &array->element;
    for (const kiln_field *const *field = resource->fields; *field; field++) {
        struct member member = {
            .name = (char *)(*field)->name,
            .type = field_type(*field),
            .offset = record->size,
            .shape = field_shape(*field),
        };
        if (element_add(record, member, error)) {
            return error->status;
        }
        record->size += field_scalars(*field) * scalar_size(member.type);
    }
    return element_describe(record, error);
}

bool layout_is_direct(const struct layout *layout)
{
    for (size_t i = 0; i < layout->moves.count; i++) {
        const struct move *move = &layout->moves.items[i];
        if (move->array_type != move->buffer_type || move->array_offset != move->buffer_offset) {
            return false;
        }
    }
    return layout->row_size == layout->stride;
}

enum status layout_pack(const struct layout *layout, const uint8_t *rows, uint8_t *elements,
                        struct error *error)
{
    for (uint64_t row = 0; row < layout->rows; row++) {
        for (size_t i = 0; i < layout->moves.count; i++) {
            const struct move *move = &layout->moves.items[i];
            if (number_convert(move->array_type, rows + move->array_offset, move->buffer_type,
                               elements + move->buffer_offset, error)) {
                return error_within(error, "element %" PRIu64 "%s%s", row,
                                    move->field[0] ? ", field " : "", move->field);
            }
        }
        rows += layout->row_size;
        elements += layout->stride;
    }
    return STATUS_OK;
}

void layout_unpack(const struct layout *layout, const uint8_t *elements, uint8_t *rows)
{
    for (uint64_t row = 0; row < layout->rows; row++) {
        for (size_t i = 0; i < layout->moves.count; i++) {
            const struct move *move = &layout->moves.items[i];
            memcpy(rows + move->array_offset, elements + move->buffer_offset,
                   scalar_size(move->buffer_type));
        }
        rows += layout->row_size;
        elements += layout->stride;
    }
}

enum status layout_decode(const kiln_resource *resource, uint8_t *elements, uint64_t count,
                          struct ndarray *array, struct error *error)
{
    struct layout layout = {0};
    if (!layout_array(resource, count, array, error) &&
        !layout_match(&layout, resource, array, error)) {
        array->data = elements;
        if (!layout_is_direct(&layout) && ndarray_allocate(array, error) == STATUS_OK) {
            layout_unpack(&layout, elements, array->data);
        }
    }
    layout_free(&layout);
    return error->status;
}

void layout_free(struct layout *layout)
{
    free(layout->moves.items);
    *layout = (struct layout){0};
}

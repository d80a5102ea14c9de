// Binary PLY point clouds: rows of three floats, or records that begin with x, y and z.
#include <ctype.h>
#include <inttypes.h>

#include "client/cli/formats/format.h"

static const char *const type_names[SCALAR_FLOAT64 + 1] = {
    [SCALAR_INT8] = "char",     [SCALAR_UINT8] = "uchar",    [SCALAR_INT16] = "short",
    [SCALAR_UINT16] = "ushort", [SCALAR_INT32] = "int",      [SCALAR_UINT32] = "uint",
    [SCALAR_FLOAT32] = "float", [SCALAR_FLOAT64] = "double",
};

static bool is_word(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    return length > 0 && !name[length];
}

// Whether the record's bytes are a PLY vertex as they stand.
static bool is_vertex(const struct element *element)
{
    static const char *const axes[] = {"x", "y", "z"};
    size_t offset = 0;
    for (size_t i = 0; i < element->members.count; i++) {
        const struct member *member = &element->members.items[i];
        if (!type_names[member->type] || member->shape.axes || member->offset != offset ||
            !is_word(member->name) || (i < COUNT_OF(axes) && strcmp(member->name, axes[i]) != 0)) {
            return false;
        }
        offset += scalar_size(member->type);
    }
    return element->members.count >= COUNT_OF(axes) && offset == element->size;
}

static bool is_positions(const struct ndarray *array)
{
    const struct shape *shape = &array->shape;
    enum scalar type = ndarray_type(array);
    return (type == SCALAR_FLOAT32 || type == SCALAR_FLOAT64) && shape->axes > 0 &&
           shape->size[shape->axes - 1] == 3;
}

static enum status write_ply(const struct ndarray *array, FILE *stream, struct error *error)
{
    const struct element *element = &array->element;
    bool records = element_is_record(element);
    if (records ? !is_vertex(element) : !is_positions(array)) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "PLY takes rows of three floats, not shape %s of %s; write .npy instead",
                         shape_text(&array->shape, text), element->descr);
    }
    fprintf(stream, "ply\nformat binary_little_endian 1.0\nelement vertex %" PRIu64 "\n",
            shape_count(&array->shape) / (records ? 1 : 3));
    if (records) {
        for (size_t i = 0; i < element->members.count; i++) {
            const struct member *member = &element->members.items[i];
            fprintf(stream, "property %s %s\n", type_names[member->type], member->name);
        }
    } else {
        for (const char *axis = "xyz"; *axis; axis++) {
            fprintf(stream, "property %s %c\n", type_names[ndarray_type(array)], *axis);
        }
    }
    fputs("end_header\n", stream);
    return format_raw.write(array, stream, error);
}

const struct format format_ply = {.extension = ".ply", .write = write_ply};

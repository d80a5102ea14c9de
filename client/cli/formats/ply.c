// Binary PLY point clouds.
#include <inttypes.h>

#include "client/cli/formats/format.h"

static enum status write_ply(const struct ndarray *array, FILE *stream, struct error *error)
{
    const struct shape *shape = &array->shape;
    enum scalar type = ndarray_type(array);
    if (element_is_record(&array->element) || (type != SCALAR_FLOAT32 && type != SCALAR_FLOAT64) ||
        shape->axes == 0 || shape->size[shape->axes - 1] != 3) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID,
                         "PLY takes rows of three floats, not shape %s of %s; write .npy instead",
                         shape_text(shape, text), array->element.descr);
    }
    fprintf(stream, "ply\nformat binary_little_endian 1.0\nelement vertex %" PRIu64 "\n",
            shape_count(shape) / 3);
    for (const char *axis = "xyz"; *axis; axis++) {
        fprintf(stream, "property %s %c\n", type == SCALAR_FLOAT32 ? "float" : "double", *axis);
    }
    fputs("end_header\n", stream);
    return format_raw.write(array, stream, error);
}

const struct format format_ply = {.extension = ".ply", .write = write_ply};

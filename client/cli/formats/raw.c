// .bin: the bytes as they are, with no type and no shape.
#include "client/cli/formats/format.h"

static enum status read_raw(struct contents *file, struct ndarray *array, struct error *error)
{
    if (ndarray_init(array, SCALAR_UINT8, (struct shape){1, {file->bytes.count}}, error)) {
        return error->status;
    }
    array->kind = NDARRAY_RAW;
    format_keep_bytes(file, 0, array);
    return STATUS_OK;
}

static enum status write_raw(const struct ndarray *array, FILE *stream, struct error *error)
{
    (void)error;
    fwrite(array->data, 1, ndarray_bytes(array), stream);
    return STATUS_OK;
}

const struct format format_raw = {.extension = ".bin", .read = read_raw, .write = write_raw};

// NumPy's .npy, versions 1 to 3: the magic, a version, a length, a Python dict, then the data.
#include <stdlib.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/literal.h"

#define MAGIC "\x93NUMPY"

enum {
    VERSION_OFFSET = sizeof MAGIC - 1,
    LENGTH_OFFSET = VERSION_OFFSET + 2,
    DATA_ALIGNMENT = 64,
    MOST_HEADER_BYTES = 1 << 20,
};

static size_t length_bytes(int version)
{
    return version == 1 ? 2 : 4;
}

// Headers before version 3 are in Latin-1. Returns UTF-8, for the caller to free.
static char *decode_header(const uint8_t *bytes, size_t size, int version)
{
    char *text = calloc(2 * size + 1, 1);
    for (size_t i = 0, length = 0; text && i < size; i++) {
        if (version < 3 && bytes[i] >= 0x80) {
            text[length++] = (char)(0xc0 | bytes[i] >> 6);
            text[length++] = (char)(0x80 | (bytes[i] & 0x3f));
        } else {
            text[length++] = (char)bytes[i];
        }
    }
    return text;
}

static enum status parse_header(struct literal *literal, struct ndarray *array, bool *fortran_order)
{
    bool has_shape = false;
    literal_expect(literal, "{");
    while (literal_more(literal, "}")) {
        struct text key = literal_string(literal);
        literal_expect(literal, ":");
        if (text_is(key, "descr") && !array->element.descr) {
            literal_element(literal, &array->element);
        } else if (text_is(key, "shape")) {
            array->shape = literal_shape(literal);
            has_shape = true;
        } else if (text_is(key, "fortran_order")) {
            *fortran_order = literal_accept(literal, "True");
            literal_expect(literal, *fortran_order ? "" : "False");
        } else {
            literal_expect(literal, "}");
        }
    }
    if (!has_shape || !array->element.descr) {
        error_set(literal->error, STATUS_INVALID, "its NumPy header lacks a type or a shape");
    }
    return literal->error->status;
}

// Returns where the data starts.
static size_t read_header(const struct contents *file, struct ndarray *array, bool *fortran_order,
                          struct error *error)
{
    const uint8_t *bytes = file->bytes.items;
    int version = file->bytes.count > VERSION_OFFSET ? bytes[VERSION_OFFSET] : 1;
    size_t start = LENGTH_OFFSET + length_bytes(version);
    size_t size = 0;
    if (file->bytes.count >= start) {
        memcpy(&size, bytes + LENGTH_OFFSET, length_bytes(version));
    }
    if (version < 1 || version > 3) {
        error_set(error, STATUS_UNSUPPORTED, "it is NPY version %d, not 1, 2 or 3", version);
    } else if (size > MOST_HEADER_BYTES) {
        error_set(error, STATUS_OVER_LIMIT, "its header of %zu bytes is past the limit of 1 MiB",
                  size);
    } else if (start + size > file->bytes.count) {
        error_set(error, STATUS_INVALID, "the file is cut short within its header");
    } else {
        char *text = decode_header(bytes + start, size, version);
        if (text) {
            parse_header(&(struct literal){text, error}, array, fortran_order);
        } else {
            error_no_memory(error);
        }
        free(text);
    }
    return start + size;
}

static void reverse(uint8_t *bytes, size_t size)
{
    for (uint8_t *low = bytes, *high = bytes + size - 1; low < high; low++, high--) {
        uint8_t byte = *low;
        *low = *high;
        *high = byte;
    }
}

static void make_little_endian(struct ndarray *array, struct member *member)
{
    size_t size = scalar_size(member->type);
    size_t member_bytes = shape_count(&member->shape) * size;
    size_t bytes = ndarray_bytes(array);
    for (size_t start = member->offset; start < bytes; start += array->element.size) {
        for (size_t offset = 0; offset < member_bytes; offset += size) {
            reverse(array->data + start + offset, size);
        }
    }
    member->big_endian = false;
}

// Copies elements whose first axis varies fastest into the array's own order.
static void transpose(struct ndarray *array, const uint8_t *source)
{
    const struct shape *shape = &array->shape;
    size_t size = array->element.size;
    uint64_t count = shape_count(shape);
    for (uint64_t from = 0; from < count; from++) {
        uint64_t rest = from;
        uint64_t to = 0;
        for (uint32_t axis = 0; axis < shape->axes; axis++) {
            to = to * shape->size[axis] + rest % shape->size[axis];
            rest /= shape->size[axis];
        }
        memcpy(array->data + to * size, source + from * size, size);
    }
}

static enum status read_npy(struct contents *file, struct ndarray *array, struct error *error)
{
    bool fortran_order = false;
    size_t start = read_header(file, array, &fortran_order, error);
    if (error->status || ndarray_check_size(array, error)) {
        return error->status;
    }
    size_t present = file->bytes.count - start;
    if (present != ndarray_bytes(array)) {
        char shape[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID, "%s: shape %s takes %zu bytes, and it has %zu",
                         present < ndarray_bytes(array) ? "the file is cut short"
                                                        : "the file holds more than one array",
                         shape_text(&array->shape, shape), ndarray_bytes(array), present);
    }
    if (!fortran_order) {
        format_keep_bytes(file, start, array);
    } else if (ndarray_allocate(array, error) == STATUS_OK) {
        transpose(array, file->bytes.items + start);
    }
    for (size_t i = 0; i < array->element.members.count && !error->status; i++) {
        if (array->element.members.items[i].big_endian) {
            make_little_endian(array, &array->element.members.items[i]);
        }
    }
    return error->status;
}

// Version 1 is the one that all readers know, but its header is short and is not UTF-8.
static int version_for(const char *header)
{
    for (const char *next = header; *next; next++) {
        if (*next & 0x80) {
            return 3;
        }
    }
    return strlen(header) + DATA_ALIGNMENT > UINT16_MAX ? 2 : 1;
}

static enum status write_npy(const struct ndarray *array, FILE *stream, struct error *error)
{
    const char *quote = element_is_record(&array->element) ? "" : "'";
    char shape[SHAPE_TEXT_BYTES];
    char *header;
    if (asprintf(&header, "{'descr': %s%s%s, 'fortran_order': False, 'shape': %s, }", quote,
                 array->element.descr, quote, shape_text(&array->shape, shape)) < 0) {
        return error_no_memory(error);
    }
    int version = version_for(header);
    size_t start = LENGTH_OFFSET + length_bytes(version);
    size_t size = ((start + strlen(header)) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - start;
    fprintf(stream, "%s%c%c", MAGIC, version, 0);
    fwrite(&size, length_bytes(version), 1, stream);
    fprintf(stream, "%-*s\n", (int)size - 1, header);
    free(header);
    return format_raw.write(array, stream, error);
}

const struct format format_npy = {
    .extension = ".npy",
    .magic = MAGIC,
    .read = read_npy,
    .write = write_npy,
};

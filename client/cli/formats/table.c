// Numbers as CSV or plain text. A line is a record, or a run along the last of several axes.
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/formats/format.h"

// Prints the fewest digits that read back as the same number.
static void print_float(double number, enum scalar type, FILE *stream)
{
    // %g drops trailing zeros, so there is no need to try fewer digits than the type always keeps.
    bool single = type != SCALAR_FLOAT64;
    char text[32] = "nan";
    for (int digits = single ? FLT_DIG : DBL_DIG; !isnan(number); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == number) {
            break;
        }
    }
    fputs(text, stream);
}

static void print_number(enum scalar type, const void *source, FILE *stream)
{
    msgpack_object number = number_load(type, source);
    if (number.type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        fprintf(stream, "%" PRIu64, number.via.u64);
    } else if (number.type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        fprintf(stream, "%" PRId64, number.via.i64);
    } else {
        print_float(number.via.f64, type, stream);
    }
}

static void print_element(const struct element *element, const uint8_t *data, char separator,
                          FILE *stream)
{
    for (size_t i = 0; i < element->members.count; i++) {
        const struct member *member = &element->members.items[i];
        for (uint64_t index = 0; index < shape_count(&member->shape); index++) {
            if (i || index) {
                fputc(separator, stream);
            }
            print_number(member->type, data + member->offset + index * scalar_size(member->type),
                         stream);
        }
    }
}

static void print_rows(const struct ndarray *array, char separator, FILE *stream)
{
    const struct shape *shape = &array->shape;
    bool has_columns = shape->axes > 1 && !element_is_record(&array->element);
    uint64_t columns = has_columns ? shape->size[shape->axes - 1] : 1;
    uint64_t count = shape_count(shape);
    for (uint64_t i = 0; i < count && !ferror(stream); i++) {
        print_element(&array->element, array->data + i * array->element.size, separator, stream);
        fputc((i + 1) % columns ? separator : '\n', stream);
    }
}

static void print_heading(const struct member *member, uint64_t index, FILE *stream)
{
    const char *quote = strpbrk(member->name, ",;\"\t\r\n") ? "\"" : "";
    fputs(quote, stream);
    if (strchr("=+-@\t\r", member->name[0])) {
        fputc('\'', stream); // or a spreadsheet would take the name for a formula
    }
    for (const char *next = member->name; *next; next++) {
        if (*next == '"') {
            fputc('"', stream);
        }
        fputc(*next, stream);
    }
    shape_print_index(&member->shape, index, stream);
    fputs(quote, stream);
}

static void print_headings(const struct element *element, FILE *stream)
{
    for (size_t i = 0; i < element->members.count; i++) {
        const struct member *member = &element->members.items[i];
        for (uint64_t index = 0; index < shape_count(&member->shape); index++) {
            fputs(i || index ? "," : "", stream);
            print_heading(member, index, stream);
        }
    }
    fputc('\n', stream);
}

static enum status write_csv(const struct ndarray *array, FILE *stream, struct error *error)
{
    (void)error;
    if (element_is_record(&array->element)) {
        print_headings(&array->element, stream);
    }
    print_rows(array, ',', stream);
    return STATUS_OK;
}

static enum status write_text(const struct ndarray *array, FILE *stream, struct error *error)
{
    (void)error;
    print_rows(array, ' ', stream);
    return STATUS_OK;
}

const struct format format_csv = {.extension = ".csv", .write = write_csv};
const struct format format_text = {.extension = ".txt", .write = write_text};

// Arrays as NumPy has them: their shapes, their elements and the numbers in those.
#include "client/cli/array/ndarray.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

uint64_t shape_count(const struct shape *shape)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < shape->axes; axis++) {
        if (__builtin_mul_overflow(count, shape->size[axis], &count)) {
            count = UINT64_MAX;
        }
    }
    return count;
}

const char *shape_text(const struct shape *shape, char text[SHAPE_TEXT_BYTES])
{
    int length = sprintf(text, "(");
    for (uint32_t axis = 0; axis < shape->axes; axis++) {
        length += sprintf(text + length, "%s%" PRIu64, axis ? ", " : "", shape->size[axis]);
    }
    sprintf(text + length, "%s)", shape->axes == 1 ? "," : "");
    return text;
}

void shape_print_index(const struct shape *shape, uint64_t index, FILE *stream)
{
    uint64_t step = shape_count(shape);
    for (uint32_t axis = 0; axis < shape->axes; axis++) {
        step /= shape->size[axis];
        fprintf(stream, "[%" PRIu64 "]", index / step % shape->size[axis]);
    }
}

enum status element_add(struct element *element, struct member member, struct error *error)
{
    if (!array_reserve(&element->members, 1) || !(member.name = strdup(member.name))) {
        return error_no_memory(error);
    }
    element->members.items[element->members.count++] = member;
    return STATUS_OK;
}

bool element_is_record(const struct element *element)
{
    return element->members.count != 1 || element->members.items[0].name[0] != '\0';
}

static void print_type(enum scalar type, FILE *stream)
{
    size_t size = scalar_size(type);
    fprintf(stream, "%c%c%zu", size == 1 ? '|' : '<', number_kind(type), size);
}

static void print_record(const struct element *element, FILE *stream)
{
    fputc('[', stream);
    for (size_t i = 0; i < element->members.count; i++) {
        const struct member *member = &element->members.items[i];
        fputs(i ? ", ('" : "('", stream);
        for (const unsigned char *next = (unsigned char *)member->name; *next; next++) {
            fprintf(stream, *next < ' ' || strchr("'\\", *next) ? "\\x%02x" : "%c", *next);
        }
        fputs("', '", stream);
        print_type(member->type, stream);
        char shape[SHAPE_TEXT_BYTES];
        if (member->shape.axes) {
            fprintf(stream, "', %s)", shape_text(&member->shape, shape));
        } else {
            fputs("')", stream);
        }
    }
    fputc(']', stream);
}

enum status element_describe(struct element *element, struct error *error)
{
    size_t size;
    FILE *stream = open_memstream(&element->descr, &size);
    if (!stream) {
        return error_no_memory(error);
    }
    if (element_is_record(element)) {
        print_record(element, stream);
    } else {
        print_type(element->members.items[0].type, stream);
    }
    return fclose(stream) == 0 ? STATUS_OK : error_no_memory(error);
}

void element_free(struct element *element)
{
    for (size_t i = 0; i < element->members.count; i++) {
        free(element->members.items[i].name);
    }
    free(element->members.items);
    free(element->descr);
    *element = (struct element){0};
}

enum status ndarray_init(struct ndarray *array, enum scalar type, struct shape shape,
                         struct error *error)
{
    *array = (struct ndarray){.element.size = scalar_size(type), .shape = shape};
    if (element_add(&array->element, (struct member){.name = "", .type = type}, error)) {
        return error->status;
    }
    return element_describe(&array->element, error);
}

enum status ndarray_check_size(const struct ndarray *array, struct error *error)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(shape_count(&array->shape), array->element.size, &bytes) ||
        bytes > NDARRAY_MOST_BYTES) {
        char shape[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_OVER_LIMIT,
                         "an array of shape %s is past the limit of %" PRIu64 " GiB",
                         shape_text(&array->shape, shape), NDARRAY_MOST_BYTES >> 30);
    }
    return STATUS_OK;
}

enum status ndarray_allocate(struct ndarray *array, struct error *error)
{
    if (ndarray_check_size(array, error)) {
        return error->status;
    }
    array->data = array->storage = calloc(ndarray_bytes(array) + 1, 1); // never 0 bytes
    return array->data ? STATUS_OK : error_no_memory(error);
}

size_t ndarray_bytes(const struct ndarray *array)
{
    return shape_count(&array->shape) * array->element.size;
}

size_t ndarray_channels(const struct ndarray *picture)
{
    return picture->shape.axes == 3 ? picture->shape.size[2] : 1;
}

enum scalar ndarray_type(const struct ndarray *array)
{
    return array->element.members.items[0].type;
}

enum scalar ndarray_word_type(const struct ndarray *array)
{
    enum scalar type = ndarray_type(array);
    if (number_kind(type) != 'i') {
        return number_kind(type) == 'f' ? SCALAR_FLOAT32 : SCALAR_UINT32;
    }
    uint64_t count = shape_count(&array->shape);
    for (uint64_t i = 0; i < count; i++) {
        double number = number_real(type, array->data + i * array->element.size);
        if (number > INT32_MAX && number <= UINT32_MAX) {
            return SCALAR_UINT32;
        }
    }
    return SCALAR_INT32;
}

enum status ndarray_convert(struct ndarray *array, enum scalar type, struct error *error)
{
    struct ndarray converted;
    if (ndarray_init(&converted, type, array->shape, error) == STATUS_OK) {
        ndarray_allocate(&converted, error);
    }
    uint64_t count = shape_count(&array->shape);
    for (uint64_t i = 0; i < count && !error->status; i++) {
        if (number_convert(ndarray_type(array), array->data + i * array->element.size, type,
                           converted.data + i * converted.element.size, error)) {
            error_within(error, "element %" PRIu64, i);
        }
    }
    ndarray_free(array);
    *array = converted;
    return error->status;
}

void ndarray_free(struct ndarray *array)
{
    element_free(&array->element);
    free(array->storage);
    *array = (struct ndarray){0};
}

char number_kind(enum scalar type)
{
    return scalar_name(type)[0];
}

static double half_value(uint16_t half)
{
    int exponent = half >> 10 & 0x1f;
    int fraction = half & 0x3ff;
    double size = exponent ? ldexp(fraction | 0x400, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 0x1f) {
        size = fraction ? NAN : INFINITY;
    }
    return half >> 15 ? -size : size;
}

msgpack_object number_load(enum scalar type, const void *source)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {0};
    size_t size = scalar_size(type);
    memcpy(&number, source, size);

    switch (type) {
    case SCALAR_FLOAT16:
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = half_value((uint16_t)number.bits)}};
    case SCALAR_FLOAT32:
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number.single}};
    case SCALAR_FLOAT64:
        return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number.wide}};
    default:
        break;
    }
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (number_kind(type) == 'i' && (number.bits & sign)) {
        return (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.u64 = number.bits | -sign}};
    }
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = number.bits}};
}

double number_real(enum scalar type, const void *source)
{
    msgpack_object number = number_load(type, source);
    if (number.type == MSGPACK_OBJECT_FLOAT64) {
        return number.via.f64;
    }
    return number.type == MSGPACK_OBJECT_NEGATIVE_INTEGER ? (double)number.via.i64
                                                          : (double)number.via.u64;
}

enum status number_convert(enum scalar from, const void *source, enum scalar to, void *target,
                           struct error *error)
{
    if (from == to) {
        memcpy(target, source, scalar_size(to));
        return STATUS_OK;
    }
    msgpack_object number = number_load(from, source);
    if (scalar_store(to, &number, target, error)) {
        return error->status;
    }
    if (number_kind(to) == 'f' && number_kind(from) != 'f') {
        bool negative = number.type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
        long double exact = negative ? (long double)number.via.i64 : (long double)number.via.u64;
        if (number_load(to, target).via.f64 != exact) {
            return error_set(error, STATUS_INVALID, "the integer %.0Lf would change as a %s", exact,
                             scalar_name(to));
        }
    }
    return STATUS_OK;
}

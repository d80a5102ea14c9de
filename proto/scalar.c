// The scalar types of shaders, and the conversion of a message's numbers into them.
#include "proto/scalar.h"

#include <math.h>

#include "proto/array.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scalars are cut from their low bytes");

static const struct {
    const char *name;
    size_t size;
} types[] = {
#define X(name, text, size) {text, size},
    SCALAR_LIST(X)
#undef X
};

const char *scalar_name(enum scalar type)
{
    return types[type].name;
}

size_t scalar_size(enum scalar type)
{
    return types[type].size;
}

enum scalar value_scalar(struct value value, struct error *error)
{
    struct text name = value_text(value, error);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_is(name, types[i].name)) {
            return (enum scalar)i;
        }
    }
    error_set(error, STATUS_INVALID, "'%s' is '%.*s', which is not a type such as float32",
              value.name, TEXT_ARGUMENTS(name));
    return SCALAR_FLOAT32;
}

enum {
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00
};

static uint16_t half_of(double number)
{
    unsigned sign = signbit(number) ? 0x8000 : 0;
    double size = fabs(number);
    if (!(size < 0x1p16)) {
        return (uint16_t)(sign | (isnan(number) ? HALF_NAN : HALF_INFINITY));
    }
    // A mantissa that rounds up to 2048 carries into the exponent, as it should.
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    return (uint16_t)(sign | (((exponent + 14) << 10) + lrint(ldexp(size, 10 - exponent))));
}

// Returns false if a finite number would become infinite.
static bool store_float(enum scalar type, double number, void *target)
{
    if (type == SCALAR_FLOAT16) {
        uint16_t half = half_of(number);
        memcpy(target, &half, sizeof half);
        return isinf(number) || (half & 0x7fff) != HALF_INFINITY;
    }
    if (type == SCALAR_FLOAT32) {
        float single = (float)number;
        memcpy(target, &single, sizeof single);
        return isinf(number) || !isinf(single);
    }
    memcpy(target, &number, sizeof number);
    return true;
}

// A long double holds every 64-bit integer and every double exactly.
static bool store_integer(enum scalar type, long double number, void *target)
{
    bool is_signed =
        type == SCALAR_INT8 || type == SCALAR_INT16 || type == SCALAR_INT32 || type == SCALAR_INT64;
    int value_bits = type == SCALAR_BOOL ? 1 : (int)types[type].size * 8 - is_signed;
    long double highest = (long double)(UINT64_MAX >> (64 - value_bits));
    if (!(number >= (is_signed ? -highest - 1 : 0) && number <= highest) ||
        number != truncl(number)) {
        return false;
    }
    uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy(target, &bits, types[type].size);
    return true;
}

enum status scalar_store(enum scalar type, const msgpack_object *number, void *target,
                         struct error *error)
{
    long double exact;
    switch (number->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        exact = number->via.boolean;
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        exact = (long double)number->via.u64;
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        exact = (long double)number->via.i64;
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        exact = number->via.f64;
        break;
    default:
        return error_set(error, STATUS_INVALID, "expected a number of type %s", types[type].name);
    }
    if (type >= SCALAR_FLOAT16 ? store_float(type, (double)exact, target)
                               : store_integer(type, exact, target)) {
        return STATUS_OK;
    }
    return error_set(error, STATUS_INVALID, "%.15Lg does not fit %s", exact, types[type].name);
}

// Holds the caller's scalars exactly.
#include "client/lib/base/numbers.h"

#include <math.h>

static struct number from_integer(int64_t value)
{
    return (struct number){value < 0 ? CHANGE_INT : CHANGE_UINT, (uint64_t)value};
}

// A whole number goes as an integer, which is shorter, and is what counts and sizes must be.
static struct number from_double(double value)
{
    if (fabs(value) < 0x1p63 && (double)(int64_t)value == value &&
        (value != 0 || !signbit(value))) {
        return from_integer((int64_t)value);
    }
    struct number number = {CHANGE_DOUBLE};
    memcpy(&number.bits, &value, sizeof value);
    return number;
}

static double half_value(uint16_t half)
{
    int exponent = half >> 10 & 0x1f;
    int mantissa = half & 0x3ff;
    double size = exponent ? ldexp(0x400 + mantissa, exponent - 25) : ldexp(mantissa, -24);
    if (exponent == 0x1f) {
        size = mantissa ? NAN : INFINITY;
    }
    return half >> 15 ? -size : size;
}

struct number number_read(kiln_type type, const void *values, size_t index)
{
    // Narrow unsigned types are read as `bits`, since Kiln runs on little-endian machines only.
    union {
        uint64_t bits;
        float single;
        double number;
    } scalar = {0};
    size_t size = kiln_type_size(type);
    memcpy(&scalar, (const uint8_t *)values + index * size, size);
    uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    switch (type) {
    case KILN_BOOL:
        return (struct number){CHANGE_BOOL, scalar.bits != 0};
    case KILN_INT8:
    case KILN_INT16:
    case KILN_INT32:
    case KILN_INT64:
        return from_integer((int64_t)((scalar.bits ^ sign) - sign));
    case KILN_FLOAT16:
        return from_double(half_value((uint16_t)scalar.bits));
    case KILN_FLOAT32:
        return from_double(scalar.single);
    case KILN_FLOAT64:
        return from_double(scalar.number);
    default:
        return (struct number){CHANGE_UINT, scalar.bits};
    }
}

static void write_number(struct writer *writer, struct number number)
{
    double value;
    switch (number.kind) {
    case CHANGE_BOOL:
        writer_bool(writer, number.bits);
        break;
    case CHANGE_INT:
        writer_int(writer, (int64_t)number.bits);
        break;
    case CHANGE_DOUBLE:
        memcpy(&value, &number.bits, sizeof value);
        writer_double(writer, value);
        break;
    default:
        writer_uint(writer, number.bits);
    }
}

void numbers_write(struct writer *writer, const struct number *numbers, size_t count)
{
    if (count != 1) {
        writer_array(writer, count);
    }
    for (size_t i = 0; i < count; i++) {
        write_number(writer, numbers[i]);
    }
}

// Encodes the caller's scalars exactly, so that the daemon can tell whether they fit a parameter.
#include "client/lib/base/numbers.h"

#include <math.h>

// A whole number goes as an integer, which is shorter, and is what counts and sizes must be.
static void write_number(struct writer *writer, double number)
{
    if (fabs(number) < 0x1p63 && (double)(int64_t)number == number &&
        (number != 0 || !signbit(number))) {
        writer_int(writer, (int64_t)number);
    } else {
        writer_double(writer, number);
    }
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

static void write_scalar(struct writer *writer, kiln_type type, const void *bytes, size_t size)
{
    // Narrow unsigned types are read as `bits`, since Kiln runs on little-endian machines only.
    union {
        uint64_t bits;
        float single;
        double number;
    } scalar = {0};
    memcpy(&scalar, bytes, size);
    uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    switch (type) {
    case KILN_BOOL:
        writer_bool(writer, scalar.bits != 0);
        break;
    case KILN_INT8:
    case KILN_INT16:
    case KILN_INT32:
    case KILN_INT64:
        writer_int(writer, (int64_t)((scalar.bits ^ sign) - sign));
        break;
    case KILN_UINT8:
    case KILN_UINT16:
    case KILN_UINT32:
    case KILN_UINT64:
        writer_uint(writer, scalar.bits);
        break;
    case KILN_FLOAT16:
        write_number(writer, half_value((uint16_t)scalar.bits));
        break;
    case KILN_FLOAT32:
        write_number(writer, scalar.single);
        break;
    case KILN_FLOAT64:
        write_number(writer, scalar.number);
        break;
    }
}

void numbers_write(struct writer *writer, kiln_type type, const void *values, size_t count)
{
    size_t size = kiln_type_size(type);
    if (count != 1) {
        writer_array(writer, count);
    }
    for (size_t i = 0; i < count; i++) {
        write_scalar(writer, type, (const uint8_t *)values + i * size, size);
    }
}

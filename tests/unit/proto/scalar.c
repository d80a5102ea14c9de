// The conversion of a message's numbers into a shader's scalars.
#include "tests/check.h"

#include <float.h>
#include <math.h>

#include "proto/array.h"
#include "proto/scalar.h"

static msgpack_object real(double number)
{
    return (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
}

static msgpack_object positive(uint64_t number)
{
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = number}};
}

static msgpack_object negative(int64_t number)
{
    return (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = number}};
}

// Stores at an odd address, checks that the neighbours are untouched, and returns the bits.
static uint64_t stored(enum scalar type, msgpack_object number)
{
    uint8_t bytes[10];
    memset(bytes, 0xa5, sizeof bytes);
    assert_int_equal(scalar_store(type, &number, bytes + 1, &(struct error){0}), STATUS_OK);
    assert_int_equal(bytes[0], 0xa5);
    assert_int_equal(bytes[1 + scalar_size(type)], 0xa5);
    uint64_t bits = 0;
    memcpy(&bits, bytes + 1, scalar_size(type));
    return bits;
}

static bool is_refused(enum scalar type, msgpack_object number)
{
    uint64_t target;
    struct error error = {0};
    return scalar_store(type, &number, &target, &error) == STATUS_INVALID &&
           strstr(error.message, scalar_name(type));
}

static void integers_fit_exactly_their_range(void **state)
{
    (void)state;
    const struct {
        enum scalar type;
        int64_t least;
        uint64_t most;
    } ranges[] = {
        {SCALAR_BOOL, 0, 1},
        {SCALAR_INT8, INT8_MIN, INT8_MAX},
        {SCALAR_UINT8, 0, UINT8_MAX},
        {SCALAR_INT16, INT16_MIN, INT16_MAX},
        {SCALAR_UINT16, 0, UINT16_MAX},
        {SCALAR_INT32, INT32_MIN, INT32_MAX},
        {SCALAR_UINT32, 0, UINT32_MAX},
        {SCALAR_INT64, INT64_MIN, INT64_MAX},
        {SCALAR_UINT64, 0, UINT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        enum scalar type = ranges[i].type;
        int64_t least = ranges[i].least;
        uint64_t most = ranges[i].most;
        assert_int_equal(stored(type, positive(most)), most);
        assert_int_equal(stored(type, negative(least)), least ? most + 1 : 0);
        assert_int_equal(stored(type, real(1)), 1);
        assert_int_equal(stored(type, (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {true}}), 1);
        assert_true(is_refused(type, most < UINT64_MAX ? positive(most + 1) : real(0x1p64)));
        assert_true(is_refused(type, least > INT64_MIN ? negative(least - 1) : real(-0x1p64)));
        assert_true(is_refused(type, real(0.5)));
        assert_true(is_refused(type, real(NAN)));
        assert_true(is_refused(type, real(INFINITY)));
        assert_true(is_refused(type, (msgpack_object){MSGPACK_OBJECT_STR}));
    }
}

static double value_of_half(unsigned bits)
{
    int exponent = (int)(bits >> 10);
    return exponent ? ldexp(1024 + (bits & 1023), exponent - 25) : ldexp(bits, -24);
}

static void every_half_rounds_to_nearest_with_ties_to_even(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits < 0x7bff; bits++) {
        double value = value_of_half(bits);
        double tie = (value + value_of_half(bits + 1)) / 2;
        assert_int_equal(stored(SCALAR_FLOAT16, real(value)), bits);
        assert_int_equal(stored(SCALAR_FLOAT16, real(-value)), bits | 0x8000);
        assert_int_equal(stored(SCALAR_FLOAT16, real(nextafter(tie, 0))), bits);
        assert_int_equal(stored(SCALAR_FLOAT16, real(tie)), bits + bits % 2);
        assert_int_equal(stored(SCALAR_FLOAT16, real(nextafter(tie, INFINITY))), bits + 1);
    }
}

static void floats_stay_finite_or_are_refused(void **state)
{
    (void)state;
    assert_int_equal(stored(SCALAR_FLOAT16, real(65519.9)), 0x7bff);
    assert_true(is_refused(SCALAR_FLOAT16, positive(65520)));
    assert_true(is_refused(SCALAR_FLOAT16, real(-1e300)));
    assert_int_equal(stored(SCALAR_FLOAT16, real(-INFINITY)), 0xfc00);
    assert_int_equal(stored(SCALAR_FLOAT16, real(NAN)), 0x7e00);

    assert_int_equal(stored(SCALAR_FLOAT32, real(0.1)), 0x3dcccccd);
    assert_int_equal(stored(SCALAR_FLOAT32, real(FLT_MAX)), 0x7f7fffff);
    assert_int_equal(stored(SCALAR_FLOAT32, real(INFINITY)), 0x7f800000);
    assert_true(is_refused(SCALAR_FLOAT32, real(1e39)));

    assert_int_equal(stored(SCALAR_FLOAT64, negative(-2)), 0xc000000000000000);
}

static enum scalar type_named(const char *name, struct error *error)
{
    msgpack_object object = {MSGPACK_OBJECT_STR, {.str = {(uint32_t)strlen(name), name}}};
    return value_scalar((struct value){&object, "type"}, error);
}

static void types_are_found_by_name(void **state)
{
    (void)state;
    struct error error = {0};
    for (enum scalar type = SCALAR_BOOL; type <= SCALAR_FLOAT64; type++) {
        assert_int_equal(type_named(scalar_name(type), &error), type);
    }
    assert_int_equal(error.status, STATUS_OK);
    type_named("float", &error);
    assert_int_equal(error.status, STATUS_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_fit_exactly_their_range),
        cmocka_unit_test(every_half_rounds_to_nearest_with_ties_to_even),
        cmocka_unit_test(floats_stay_finite_or_are_refused),
        cmocka_unit_test(types_are_found_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

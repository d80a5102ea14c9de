// Numbers on the command line, and their conversion between types.
#include <stdlib.h>

#include "client/cli/array/ndarray.h"
#include "client/cli/array/values.h"
#include "client/cli/support/parse.h"
#include "tests/check.h"

static void extents_take_up_to_three_whole_numbers(void **state)
{
    (void)state;
    struct extent extent;
    assert_int_equal(parse_extent("7, 4294967295", &extent, &(struct error){0}), STATUS_OK);
    assert_memory_equal(&extent, (&(struct extent){{7, UINT32_MAX, 1}, 2}), sizeof extent);
    const char *const wrong[] = {"", "1,", ",1", "-1", "1.5", "1e3", "1,2,3,4", "4294967296"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_int_equal(parse_extent(wrong[i], &extent, &(struct error){0}), STATUS_INVALID);
    }
    assert_int_equal(parse_size("640X480", &extent, &(struct error){0}), STATUS_OK);
    assert_int_equal(extent.size[1], 480);
    assert_int_equal(parse_size("640x0", &extent, &(struct error){0}), STATUS_INVALID);
}

static void values_keep_every_bit(void **state)
{
    (void)state;
    const struct {
        const char *text;
        kiln_type type;
        union number last;
    } cases[] = {
        {"18446744073709551615", KILN_UINT64, {.natural = UINT64_MAX}},
        {"1,-9007199254740993", KILN_INT64, {.integer = -9007199254740993}},
        {"0xFF", KILN_UINT64, {.natural = 255}},
        {"010", KILN_UINT64, {.natural = 10}},
        {"0.5, True", KILN_FLOAT64, {.real = 1}},
        {"1e3", KILN_FLOAT64, {.real = 1000}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct values values;
        assert_int_equal(values_parse(cases[i].text, &values, &(struct error){0}), STATUS_OK);
        assert_int_equal(values.type, cases[i].type);
        assert_int_equal(values.numbers.items[values.numbers.count - 1].natural,
                         cases[i].last.natural);
        free(values.numbers.items);
    }
}

static void values_refuse_what_is_not_a_number(void **state)
{
    (void)state;
    const char *const wrong[] = {"", ",", "1,", "1,,2", "1 2", "0x", "truer", "1e999", "1;2"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct values values;
        assert_int_equal(values_parse(wrong[i], &values, &(struct error){0}), STATUS_INVALID);
        free(values.numbers.items);
    }
}

static void every_half_survives_a_round_trip(void **state)
{
    (void)state;
    struct error error = {0};
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        float wide;
        uint16_t back;
        number_convert(SCALAR_FLOAT16, &bits, SCALAR_FLOAT32, &wide, &error);
        number_convert(SCALAR_FLOAT32, &wide, SCALAR_FLOAT16, &back, &error);
        bool is_nan = (bits & 0x7fff) > 0x7c00;
        assert_int_equal(back, is_nan ? (bits & 0x8000) | 0x7e00 : bits);
    }
    assert_int_equal(error.status, STATUS_OK);
}

static void integers_never_change(void **state)
{
    (void)state;
    const struct {
        int64_t value;
        enum scalar to;
        enum status status;
    } cases[] = {
        {1 << 24, SCALAR_FLOAT32, STATUS_OK},
        {(1 << 24) + 1, SCALAR_FLOAT32, STATUS_INVALID},
        {INT64_MAX, SCALAR_FLOAT64, STATUS_INVALID},
        {INT32_MIN, SCALAR_INT32, STATUS_OK},
        {-1, SCALAR_UINT64, STATUS_INVALID},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t target;
        assert_int_equal(
            number_convert(SCALAR_INT64, &cases[i].value, cases[i].to, &target, &(struct error){0}),
            cases[i].status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extents_take_up_to_three_whole_numbers),
        cmocka_unit_test(values_keep_every_bit),
        cmocka_unit_test(values_refuse_what_is_not_a_number),
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(integers_never_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

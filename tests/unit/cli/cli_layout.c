// Which arrays fit a kernel's elements, and where their numbers go.
#include "client/cli/array/layout.h"
#include "tests/check.h"

static const char *const no_aliases[] = {NULL};

static const kiln_field vector = {"", no_aliases, KILN_FLOAT32, 1, 1, 3, .column_stride = 4};
static const kiln_field *const vector_fields[] = {&vector, NULL};
static const kiln_resource vectors = {.stride = 16, .fields = vector_fields};

// Two rows and three columns, stored by column as in a uniform block.
static const kiln_field matrix = {
    "", no_aliases, KILN_FLOAT32, 1, 2, 3, .row_stride = 4, .column_stride = 16,
};
static const kiln_field *const matrix_fields[] = {&matrix, NULL};
static const kiln_resource matrices = {.stride = 48, .fields = matrix_fields};

// How many elements an array of this shape makes, or -1 if it is refused.
static int64_t elements_in(const kiln_resource *resource, struct shape shape)
{
    struct error error = {0};
    struct ndarray array;
    struct layout layout;
    assert_int_equal(ndarray_init(&array, SCALAR_FLOAT32, shape, &error), STATUS_OK);
    int64_t count = layout_match(&layout, resource, &array, &error) ? -1 : (int64_t)layout.rows;
    layout_free(&layout);
    ndarray_free(&array);
    return count;
}

static void rows_must_fit(void **state)
{
    (void)state;
    assert_int_equal(elements_in(&vectors, (struct shape){2, {5, 3}}), 5);
    assert_int_equal(elements_in(&vectors, (struct shape){2, {3, 4}}), 3);
    assert_int_equal(elements_in(&vectors, (struct shape){3, {2, 5, 3}}), 10);
    assert_int_equal(elements_in(&vectors, (struct shape){2, {0, 3}}), 0);
    assert_int_equal(elements_in(&vectors, (struct shape){1, {9}}), 3);
    assert_int_equal(elements_in(&vectors, (struct shape){1, {12}}), -1);
    assert_int_equal(elements_in(&vectors, (struct shape){2, {3, 5}}), -1);
    assert_int_equal(elements_in(&vectors, (struct shape){2, {2, 6}}), -1);
    assert_int_equal(elements_in(&matrices, (struct shape){3, {7, 2, 3}}), 7);
    assert_int_equal(elements_in(&matrices, (struct shape){3, {7, 3, 2}}), -1);
}

static void matrices_go_row_by_row(void **state)
{
    (void)state;
    const int16_t rows[] = {1, 2, 3, 4, 5, -6};
    const float expected[12] = {1, 4, 0, 0, 2, 5, 0, 0, 3, -6};
    float packed[12] = {0};
    struct error error = {0};
    struct ndarray array;
    struct layout layout;
    ndarray_init(&array, SCALAR_INT16, (struct shape){2, {2, 3}}, &error);
    assert_int_equal(layout_match(&layout, &matrices, &array, &error), STATUS_OK);
    assert_false(layout_is_direct(&layout));
    assert_int_equal(layout_pack(&layout, (const uint8_t *)rows, (uint8_t *)packed, &error),
                     STATUS_OK);
    assert_memory_equal(packed, expected, sizeof packed);
    layout_free(&layout);
    ndarray_free(&array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_must_fit),
        cmocka_unit_test(matrices_go_row_by_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The NPY reader, on sound headers and on every small change to one.
#include <stdlib.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/literal.h"
#include "tests/check.h"

#define RECORD "[('a', '>u2'), ('', '|V2'), ('b', [('c', '<f4', (3,))], (2,))]"

enum {
    RECORD_BYTES = 28
};

static void nested_records_are_flattened(void **state)
{
    (void)state;
    struct element element = {0};
    assert_int_equal(element_parse(RECORD, &element, &(struct error){0}), STATUS_OK);
    assert_int_equal(element.size, RECORD_BYTES);
    assert_int_equal(element.members.count, 3);
    assert_true(element.members.items[0].big_endian);
    assert_string_equal(element.members.items[2].name, "b[1].c");
    assert_int_equal(element.members.items[2].offset, 16);
    assert_null(strchr(element.descr, '>'));
    element_free(&element);
}

static void absurd_types_are_refused(void **state)
{
    (void)state;
    const char *const wrong[] = {
        "",
        "<",
        "<f3",
        "|V8",
        "[]",
        "[('', '<f4')]",
        "[('a', '<f4', (4294967296, 4294967296))]",
        "[('a', [('b', '<f4')], (100000000,))]",
        "[('a', '|V99999999999999999999')]",
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct element element = {0};
        assert_int_not_equal(element_parse(wrong[i], &element, &(struct error){0}), STATUS_OK);
        element_free(&element);
    }
}

// Reads from memory of the exact size, so that the sanitizer sees any overrun.
static bool accepts(const uint8_t *bytes, size_t size)
{
    struct contents file = {{malloc(size), size, size}};
    assert_non_null(file.bytes.items);
    memcpy(file.bytes.items, bytes, size);
    struct ndarray array = {0};
    bool accepted = format_npy.read(&file, &array, &(struct error){0}) == STATUS_OK;
    assert_true(!accepted || ndarray_bytes(&array) < size);
    ndarray_free(&array);
    free(file.bytes.items);
    return accepted;
}

static void damaged_files_are_read_within_bounds(void **state)
{
    (void)state;
    static const char header[] = "{'descr': " RECORD ", 'fortran_order': True, 'shape': (2, 3)}";
    uint8_t bytes[10 + sizeof header - 1 + 6 * RECORD_BYTES] = "\x93NUMPY\1";
    bytes[8] = sizeof header - 1;
    memcpy(bytes + 10, header, sizeof header - 1);
    assert_true(accepts(bytes, sizeof bytes));
    for (size_t size = 1; size < sizeof bytes; size++) {
        assert_false(accepts(bytes, size));
    }
    for (size_t i = 0; i < 10 + sizeof header; i++) {
        uint8_t sound = bytes[i];
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            bytes[i] = (uint8_t)byte;
            accepts(bytes, sizeof bytes);
        }
        bytes[i] = sound;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_records_are_flattened),
        cmocka_unit_test(absurd_types_are_refused),
        cmocka_unit_test(damaged_files_are_read_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Unpacking untrusted msgpack, and the readers of its values.
#include "tests/check.h"

#include <stdlib.h>

#include "proto/message.h"
#include "proto/protocol.h"
#include "proto/writer.h"

// Unpacks from an allocation that ends with the message, so that a sanitizer sees any overrun.
static enum status unpack(const void *bytes, size_t size)
{
    uint8_t *copy = malloc(size + 1);
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!copy || !zone) {
        abort();
    }
    memcpy(copy + 1, bytes, size);
    msgpack_object message;
    enum status status = message_unpack(copy + 1, size, zone, &message, &(struct error){0});
    msgpack_zone_free(zone);
    free(copy);
    return status;
}

static enum status unpack_and_free(struct writer *writer)
{
    enum status status = unpack(writer->bytes.items, writer->bytes.count);
    writer_free(writer);
    return status;
}

// Whatever the first byte, the one length that is accepted is the one that msgpack-c reads.
static void every_format_is_accepted_at_its_length_alone(void **state)
{
    (void)state;
    for (unsigned first = 0; first <= UINT8_MAX; first++) {
        for (size_t one = 1; one <= 4; one *= 2) {
            char bytes[600] = {(char)first};
            bytes[one] = 1; // the low byte of a length of 1, 2 or 4 bytes
            bool is_long =
                first == 0xc6 || first == 0xc9 || first == 0xdb || first == 0xdd || first == 0xdf;
            if (is_long && one < 4) {
                continue;
            }
            msgpack_unpacked reference;
            msgpack_unpacked_init(&reference);
            size_t length = 0;
            bool valid = msgpack_unpack_next(&reference, bytes, sizeof bytes, &length) > 0;
            msgpack_unpacked_destroy(&reference);
            assert_int_equal(valid, first != 0xc1);
            for (size_t size = 0; size <= length + 1; size++) {
                assert_int_equal(unpack(bytes, size),
                                 valid && size == length ? STATUS_OK : STATUS_MALFORMED);
            }
        }
    }
}

static void counts_that_the_bytes_cannot_hold_are_refused(void **state)
{
    (void)state;
    const uint8_t firsts[] = {0xc6, 0xc9, 0xdb, 0xdd, 0xdf};
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        const uint8_t bytes[] = {firsts[i], 0xff, 0xff, 0xff, 0xff, 0};
        assert_int_equal(unpack(bytes, sizeof bytes), STATUS_MALFORMED);
    }
}

static void depth_and_values_stop_exactly_at_their_limits(void **state)
{
    (void)state;
    for (size_t extra = 0; extra < 2; extra++) {
        struct writer writer = {0};
        for (size_t depth = 1; depth < LIMIT_MESSAGE_DEPTH + extra; depth++) {
            writer_array(&writer, 1);
        }
        writer_nil(&writer);
        assert_int_equal(unpack_and_free(&writer), extra ? STATUS_OVER_LIMIT : STATUS_OK);

        size_t items = LIMIT_MESSAGE_VALUES - 1 + extra;
        writer_array(&writer, items);
        for (size_t i = 0; i < items; i++) {
            writer_nil(&writer);
        }
        assert_int_equal(unpack_and_free(&writer), extra ? STATUS_OVER_LIMIT : STATUS_OK);
    }
}

static msgpack_object items[] = {{MSGPACK_OBJECT_NIL}, {MSGPACK_OBJECT_FLOAT32, {.f64 = 0.5}}};
static msgpack_object_kv fields[] = {
    {{MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = 5}}, {MSGPACK_OBJECT_STR, {.str = {5, "stray"}}}},
    {{MSGPACK_OBJECT_STR, {.str = {5, "count"}}}, {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = 7}}},
    {{MSGPACK_OBJECT_STR, {.str = {4, "debt"}}}, {MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = -3}}},
    {{MSGPACK_OBJECT_STR, {.str = {4, "name"}}}, {MSGPACK_OBJECT_STR, {.str = {3, "a\0b"}}}},
    {{MSGPACK_OBJECT_STR, {.str = {5, "bytes"}}}, {MSGPACK_OBJECT_BIN, {.bin = {2, "hi"}}}},
    {{MSGPACK_OBJECT_STR, {.str = {4, "flag"}}}, {MSGPACK_OBJECT_BOOLEAN, {.boolean = true}}},
    {{MSGPACK_OBJECT_STR, {.str = {7, "nothing"}}}, {MSGPACK_OBJECT_NIL}},
    {{MSGPACK_OBJECT_STR, {.str = {4, "list"}}},
     {MSGPACK_OBJECT_ARRAY, {.array = {COUNT_OF(items), items}}}},
};
static const msgpack_object map = {MSGPACK_OBJECT_MAP, {.map = {COUNT_OF(fields), fields}}};

static struct value field(const char *key)
{
    return message_field(&map, key);
}

static void readers_give_typed_values(void **state)
{
    (void)state;
    struct error error = {0};
    assert_int_equal(value_uint(field("count"), 7, &error), 7);
    assert_true(value_number(field("count"), &error) == 7);
    assert_true(value_number(field("debt"), &error) == -3);
    assert_true(value_number(message_item(field("list").object, 1, "half"), &error) == 0.5);
    assert_int_equal(value_text(field("name"), &error).size, 3);
    assert_true(text_is(value_text(field("bytes"), &error), "hi"));
    assert_true(value_flag(field("flag"), &error));
    assert_int_equal(value_array(field("list"), 2, &error).size, 2);
    assert_int_equal(value_map((struct value){&map, "map"}, &error).size, COUNT_OF(fields));
    assert_int_equal(error.status, STATUS_OK);
}

static void nil_is_missing(void **state)
{
    (void)state;
    const struct value missing[] = {
        field("nothing"),
        field("coun"),
        message_field(NULL, "count"),
        message_field(field("list").object, "count"),
        message_item(field("list").object, 0, "nil"),
        message_item(field("list").object, 2, "past the end"),
        message_item(&map, 0, "not an array"),
    };
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        struct error error = {0};
        assert_int_equal(value_uint_or(missing[i], 9, 10, &error), 9);
        assert_true(text_is(value_text_or(missing[i], "default", &error), "default"));
        assert_false(value_flag(missing[i], &error));
        assert_int_equal(value_array(missing[i], 1, &error).size, 0);
        assert_int_equal(value_map(missing[i], &error).size, 0);
        assert_int_equal(error.status, STATUS_OK);
        value_uint(missing[i], 10, &error);
        assert_non_null(strstr(error.message, "is missing"));
    }
}

static void take_error(struct error *error, enum status status, const char *message)
{
    assert_int_equal(error->status, status);
    assert_string_equal(error->message, message);
    *error = (struct error){0};
}

static void readers_name_the_first_mistake(void **state)
{
    (void)state;
    struct error error = {0};
    assert_int_equal(value_uint(field("count"), 6, &error), 0);
    assert_int_equal(value_text(field("count"), &error).size, 0);
    take_error(&error, STATUS_OVER_LIMIT, "'count' is 7, over the limit of 6");
    assert_int_equal(value_uint(field("debt"), UINT64_MAX, &error), 0);
    take_error(&error, STATUS_INVALID, "'debt' must be a whole number, zero or more");
    assert_int_equal(value_array(field("list"), 1, &error).size, 0);
    take_error(&error, STATUS_OVER_LIMIT, "'list' has 2 items, over the limit of 1");
    assert_false(value_flag(field("count"), &error));
    take_error(&error, STATUS_INVALID, "'count' must be true or false");
    value_number(field("name"), &error);
    error_within(&error, "step %d", 2);
    take_error(&error, STATUS_INVALID, "step 2: 'name' must be a number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_accepted_at_its_length_alone),
        cmocka_unit_test(counts_that_the_bytes_cannot_hold_are_refused),
        cmocka_unit_test(depth_and_values_stop_exactly_at_their_limits),
        cmocka_unit_test(readers_give_typed_values),
        cmocka_unit_test(nil_is_missing),
        cmocka_unit_test(readers_name_the_first_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

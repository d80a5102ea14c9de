// Frame headers, and the writer that builds whole frames.
#include "tests/check.h"

#include "proto/protocol.h"
#include "proto/writer.h"

static enum status round_trip(struct frame_header header)
{
    uint8_t bytes[FRAME_HEADER_BYTES];
    frame_encode(&header, bytes);
    return frame_decode(bytes, &header, &(struct error){0});
}

static void header_has_the_documented_layout(void **state)
{
    (void)state;
    const uint8_t expected[] = {'K', 12, 1, 0, 1, 2, 3, 0xf4, 5, 6, 7, 0, 8, 9, 10, 11};
    uint8_t bytes[FRAME_HEADER_BYTES];
    frame_encode(&(struct frame_header){FRAME_RUN, 1, 0xf4030201, 0x070605, 0x0b0a0908}, bytes);
    assert_memory_equal(bytes, expected, sizeof expected);

    struct frame_header header;
    assert_int_equal(frame_decode(expected, &header, &(struct error){0}), STATUS_OK);
    assert_int_equal(header.type, FRAME_RUN);
    assert_int_equal(header.descriptors, 1);
    assert_int_equal(header.tag, 0xf4030201);
    assert_int_equal(header.message_size, 0x070605);
    assert_int_equal(header.bulk_size, 0x0b0a0908);
}

static void foreign_bytes_are_malformed(void **state)
{
    (void)state;
    const uint8_t starts[][FRAME_HEADER_BYTES] = {"GET / HTTP/1.1", {'K', 1, 2}, {'K', 1, 0, 1}};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct frame_header header;
        assert_int_equal(frame_decode(starts[i], &header, &(struct error){0}), STATUS_MALFORMED);
    }
}

static void sizes_stop_exactly_at_their_limits(void **state)
{
    (void)state;
    struct frame_header most = {.message_size = LIMIT_MESSAGE_BYTES, .bulk_size = LIMIT_BULK_BYTES};
    struct frame_header long_message = {.message_size = LIMIT_MESSAGE_BYTES + 1};
    struct frame_header long_bulk = {.bulk_size = LIMIT_BULK_BYTES + 1};
    assert_int_equal(round_trip(most), STATUS_OK);
    assert_int_equal(round_trip(long_message), STATUS_OVER_LIMIT);
    assert_int_equal(round_trip(long_bulk), STATUS_OVER_LIMIT);
}

static void writer_packs_each_kind_of_value(void **state)
{
    (void)state;
    struct writer writer = {0};
    writer_map(&writer, 5);
    writer_field_bool(&writer, "b", true);
    writer_field_uint(&writer, "u", 300);
    writer_field_string(&writer, "s", "");
    writer_field_map(&writer, "m", 0);
    writer_field_array(&writer, "a", 5);
    writer_nil(&writer);
    writer_int(&writer, -2);
    writer_double(&writer, 1.1);
    writer_binary(&writer, "\0", 1);
    writer_object(&writer, &(msgpack_object){.type = MSGPACK_OBJECT_BOOLEAN});
    const char expected[] = "\x85\241b\xc3\241u\xcd\x01\x2c\241s\xa0\241m\x80\241a\x95"
                            "\xc0\xfe\xcb\x3f\xf1\x99\x99\x99\x99\x99\x9a\xc4\x01\x00\xc2";
    assert_int_equal(writer.bytes.count, sizeof expected - 1);
    assert_memory_equal(writer.bytes.items, expected, sizeof expected - 1);
    writer_free(&writer);
}

static void writer_measures_each_frame_while_it_grows(void **state)
{
    (void)state;
    struct writer writer = {0};
    for (uint32_t tag = 1; tag <= 200; tag++) {
        size_t start = writer_begin_frame(&writer);
        writer_uint(&writer, tag);
        writer_end_frame(&writer, start, (struct frame_header){.tag = tag, .bulk_size = 3});
        writer_raw(&writer, "xyz", 3);
    }
    const uint8_t *next = writer.bytes.items;
    for (uint32_t tag = 1; tag <= 200; tag++) {
        struct frame_header header;
        assert_int_equal(frame_decode(next, &header, &(struct error){0}), STATUS_OK);
        assert_int_equal(header.tag, tag);
        assert_int_equal(header.message_size, tag < 128 ? 1 : 2);
        next += FRAME_HEADER_BYTES + header.message_size + header.bulk_size;
    }
    assert_ptr_equal(next, writer.bytes.items + writer.bytes.count);
    writer_free(&writer);
}

static void failed_writer_writes_nothing(void **state)
{
    (void)state;
    struct writer writer = {.failed = true};
    size_t start = writer_begin_frame(&writer);
    writer_string(&writer, "lost");
    writer_end_frame(&writer, start, (struct frame_header){0});
    assert_true(writer.failed);
    assert_int_equal(writer.bytes.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(header_has_the_documented_layout),
        cmocka_unit_test(foreign_bytes_are_malformed),
        cmocka_unit_test(sizes_stop_exactly_at_their_limits),
        cmocka_unit_test(writer_packs_each_kind_of_value),
        cmocka_unit_test(writer_measures_each_frame_while_it_grows),
        cmocka_unit_test(failed_writer_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

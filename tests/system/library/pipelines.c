// Watches, stages, mappings and whole transfers, as a C program uses them.
#include "tests/system/library/support.h"

static kiln_buffer *publish(kiln_client *client, const char *name, uint64_t size)
{
    kiln_buffer *buffer = make_buffer(client, size, false);
    assert_ok(client, kiln_buffer_publish(buffer, name, KILN_RESIDENT));
    return buffer;
}

static kiln_watch *watch_name(kiln_client *client, const char *name, uint64_t flags)
{
    kiln_watch *watch;
    const kiln_watch_desc desc = KILN_DESC(kiln_watch_desc, .name = name, .flags = flags);
    assert_ok(client, kiln_watch_create(client, &desc, &watch));
    return watch;
}

static void a_stage_feeds_a_watch_in_an_event_loop(void **state)
{
    kiln_buffer *from = publish(*state, "from", sizeof(uint32_t));
    kiln_buffer *to = publish(*state, "to", sizeof(uint32_t));
    kiln_watch *watch = watch_name(*state, "to", 0);
    kiln_job *job = kiln_job_create(*state);
    kiln_job_copy(job, to, 0, from, 0, KILN_REST);
    assert_ok(*state, kiln_job_prepare(job));
    const kiln_stream_desc stage =
        KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .on = from);
    assert_ok(*state, kiln_stream_start(*state, &stage, NULL));
    assert_ok(*state, kiln_buffer_write(from, 0, sizeof(uint32_t), &(uint32_t){7}));

    static const uint32_t expected[] = {0, 0, 7};
    for (uint64_t version = 1; version <= 3; version++) {
        while (!kiln_watch_poll(watch)) {
            assert_ok(*state, kiln_dispatch(*state, -1));
        }
        const kiln_snapshot *snapshot;
        assert_ok(*state, kiln_watch_next(watch, &snapshot));
        assert_int_equal(snapshot->version, version);
        assert_memory_equal(snapshot->data, &expected[version - 1], sizeof(uint32_t));
    }
}

static void a_watch_ends_with_its_connection_or_its_handle(void **state)
{
    const kiln_snapshot *snapshot;
    kiln_watch *watch;
    assert_status(*state,
                  kiln_watch_create(*state, &KILN_DESC(kiln_watch_desc, .name = "a b"), &watch),
                  KILN_INVALID, "name");
    kiln_watch_destroy(watch_name(*state, "absent", KILN_WATCH_NEWEST));
    assert_ok(*state, kiln_finish(*state));
    watch = watch_name(*state, "absent", 0);
    assert_ok(*state, kiln_reconnect(*state));
    assert_status(*state, kiln_watch_next(watch, &snapshot), KILN_UNREACHABLE, "has ended");
    kiln_watch_destroy(watch);
}

static void note_version(void *version, const kiln_named *named)
{
    *(uint64_t *)version = named->version;
}

static void a_large_write_is_one_version(void **state)
{
    const size_t size = 13 << 20;
    kiln_buffer *buffer = publish(*state, "large", size);
    uint8_t *data = calloc(2, size);
    assert_non_null(data);
    for (size_t i = 0; i < size; i += 4093) {
        data[i] = (uint8_t)(i >> 12);
    }
    assert_ok(*state, kiln_buffer_write(buffer, 0, size, data));
    assert_ok(*state, kiln_buffer_read(buffer, 0, size, data + size));
    assert_int_equal(memcmp(data, data + size, size), 0);
    free(data);
    uint64_t version = 0;
    assert_ok(*state, kiln_buffer_stat(buffer, note_version, &version));
    assert_int_equal(version, 2);
}

static void a_nameable_buffer_is_mapped_by_its_name(void **state)
{
    kiln_buffer *made;
    kiln_buffer *opened;
    void *data;
    bool is_writable;
    const kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = 4, .shared = true, .flags = KILN_NAMEABLE);
    assert_ok(*state, kiln_buffer_create(*state, &desc, &made));
    assert_ok(*state, kiln_buffer_publish(made, "mapped", KILN_RESIDENT));
    assert_ok(*state, kiln_buffer_open(*state, "mapped", &opened));
    assert_ok(*state, kiln_buffer_map(opened, &data, &is_writable));
    memcpy(kiln_buffer_data(made), "abc", 4);
    assert_true(is_writable);
    assert_string_equal(data, "abc");
    assert_ok(*state, kiln_buffer_touch(made));
    uint64_t version = 0;
    assert_ok(*state, kiln_buffer_stat(opened, note_version, &version));
    assert_int_equal(version, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_stage_feeds_a_watch_in_an_event_loop),
        CLIENT_TEST(a_watch_ends_with_its_connection_or_its_handle),
        CLIENT_TEST(a_large_write_is_one_version),
        CLIENT_TEST(a_nameable_buffer_is_mapped_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

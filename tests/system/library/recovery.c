// Reconnecting, and what becomes of earlier objects. It kills the daemon's engine.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/library/support.h"

static kiln_kernel *load(kiln_client *client)
{
    kiln_kernel *kernel;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = GLSL "void main() {}");
    assert_ok(client, kiln_kernel_load(client, &desc, &kernel));
    return kernel;
}

static kiln_buffer *make_holding(kiln_client *client, int value)
{
    kiln_buffer *buffer = make_buffer(client, sizeof value, false);
    assert_ok(client, kiln_buffer_write(buffer, 0, sizeof value, &value));
    return buffer;
}

static void assert_holds(kiln_client *client, kiln_buffer *buffer, int wanted)
{
    int value = 0;
    assert_ok(client, kiln_buffer_read(buffer, 0, sizeof value, &value));
    assert_int_equal(value, wanted);
}

static void assert_lost(kiln_client *client, kiln_status status)
{
    assert_status(client, status, KILN_LOST, "reconnect");
}

static void only_durable_buffers_outlive_the_engine(void **state)
{
    kiln_buffer *kept = make_holding(*state, 11);
    assert_ok(*state, kiln_buffer_publish(kept, "kept", KILN_DURABLE));
    assert_ok(*state, kiln_buffer_publish(make_holding(*state, 22), "scratch", KILN_RESIDENT));
    const kiln_info *info;
    assert_ok(*state, kiln_get_info(*state, &info));
    const kiln_info before = *info;
    assert_int_equal(kill((pid_t)before.engine_pid, SIGKILL), 0);
    while (kiln_get_info(*state, &info) == KILN_OK) {
    }
    assert_status(*state, kiln_get_info(*state, &info), KILN_UNREACHABLE, "");

    assert_ok(*state, kiln_reconnect(*state));
    assert_ok(*state, kiln_get_info(*state, &info));
    assert_int_not_equal(info->generation, before.generation);
    assert_int_equal(info->restarts, before.restarts + 1);
    assert_lost(*state, kiln_buffer_read(kept, 0, 4, &(int){0}));
    assert_ok(*state, kiln_buffer_open(*state, "kept", &kept));
    assert_holds(*state, kept, 11);
    assert_status(*state, kiln_buffer_open(*state, "scratch", &kept), KILN_NOT_FOUND, "scratch");
}

static void every_use_of_an_earlier_object_fails(void **state)
{
    kiln_buffer *plain = make_holding(*state, 1);
    kiln_buffer *shared = make_buffer(*state, 4, true);
    kiln_kernel *kernel = load(*state);
    int value = -1;
    kiln_job *jobs[5];
    for (size_t i = 0; i < 5; i++) {
        jobs[i] = kiln_job_create(*state);
    }
    kiln_step *prepared = kiln_job_fill(jobs[0], plain, 0, 4, 9);
    assert_ok(*state, kiln_job_prepare(jobs[0]));
    kiln_step *unprepared = kiln_job_read(jobs[1], plain, 0, 4, &value);
    kiln_job_fill(jobs[2], shared, 0, 4, 9);
    kiln_job_dispatch(jobs[3], kernel, KILN_GROUPS, 1, 1, 1);
    kiln_job_read(jobs[4], kiln_buffer_counter(plain), 0, 4, &value);

    assert_ok(*state, kiln_reconnect(*state));
    kiln_buffer *fresh = make_holding(*state, 2);
    kiln_step_bind(prepared, "to", fresh);
    for (size_t i = 0; i < 5; i++) {
        assert_lost(*state, kiln_job_run(jobs[i]));
        assert_lost(*state, kiln_job_prepare(jobs[i]));
    }
    kiln_stream_desc stream = KILN_DESC(kiln_stream_desc, .jobs = jobs, .job_count = 1);
    assert_lost(*state, kiln_stream_start(*state, &stream, NULL));
    assert_lost(*state, kiln_buffer_read(shared, 0, 4, &value));
    assert_lost(*state, kiln_buffer_write(plain, 0, 0, &value));
    assert_lost(*state, kiln_buffer_publish(plain, "late", KILN_RESIDENT));
    assert_null(kiln_buffer_data(shared));
    assert_int_equal(value, -1);

    // A job that was never prepared is only a description, which can be pointed at new objects.
    kiln_step_bind(unprepared, "from", fresh);
    assert_ok(*state, kiln_job_run(jobs[1]));
    assert_int_equal(value, 2);
}

static void destroying_earlier_objects_leaves_new_ones_alone(void **state)
{
    enum {
        COUNT = 8
    };
    kiln_buffer *earlier[COUNT];
    kiln_buffer *later[COUNT];
    for (int i = 0; i < COUNT; i++) {
        earlier[i] = make_holding(*state, -1);
    }
    assert_ok(*state, kiln_reconnect(*state));
    for (int i = 0; i < COUNT; i++) {
        later[i] = make_holding(*state, i + 1);
        kiln_buffer_destroy(earlier[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        assert_holds(*state, later[i], i + 1);
    }
}

static void pending_requests_end_and_are_not_sent_again(void **state)
{
    kiln_buffer *buffer = make_holding(*state, 5);
    assert_ok(*state, kiln_buffer_publish(buffer, "untouched", KILN_RESIDENT));
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, buffer, 0, 4, 6);
    struct tally tally = {0};
    assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    assert_ok(*state, kiln_reconnect(*state));
    assert_int_equal(tally.of[KILN_NOT_RUN], 1);
    assert_ok(*state, kiln_buffer_open(*state, "untouched", &buffer));
    assert_holds(*state, buffer, 5);
}

static void a_forked_child_reconnects_for_itself(void **state)
{
    kiln_buffer *buffer = make_holding(*state, 3);
    pid_t child = fork();
    if (child == 0) {
        bool works = kiln_reconnect(*state) == KILN_OK &&
                     kiln_buffer_write(buffer, 0, 4, "oops") == KILN_LOST &&
                     kiln_get_info(*state, &(const kiln_info *){NULL}) == KILN_OK;
        kiln_close(*state);
        _exit(!works);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_holds(*state, buffer, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(only_durable_buffers_outlive_the_engine),
        CLIENT_TEST(every_use_of_an_earlier_object_fails),
        CLIENT_TEST(destroying_earlier_objects_leaves_new_ones_alone),
        CLIENT_TEST(pending_requests_end_and_are_not_sent_again),
        CLIENT_TEST(a_forked_child_reconnects_for_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// What only TCP has, one test at a time: the argument names it. $KILN_ADDR is a relay, and a test
// has whoever runs it stall or resume that by a line on standard output.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "tests/system/library/support.h"

enum {
    READ_TIMEOUT_MS = 2000,
    LONGER_THAN_PATIENCE_SECONDS = 5, // than that, and than the daemon's
};

static void tell_relay(const char *order)
{
    printf("relay: %s\n", order);
    fflush(stdout);
    assert_int_equal(getchar(), '\n');
}

static int connect_with(void **state, uint32_t read_timeout_ms)
{
    kiln_client *client;
    kiln_status status =
        kiln_connect(&KILN_DESC(kiln_connect_desc, .read_timeout_ms = read_timeout_ms), &client);
    assert_ok(client, status);
    *state = client;
    return 0;
}

static int connect_impatiently(void **state)
{
    return connect_with(state, READ_TIMEOUT_MS);
}

static int connect_patiently(void **state)
{
    return connect_with(state, UINT32_MAX);
}

static void connecting_times_out(void **state)
{
    (void)state;
    tell_relay("stall");
    kiln_client *client;
    kiln_status status =
        kiln_connect(&KILN_DESC(kiln_connect_desc, .connect_timeout_ms = 200), &client);
    assert_status(client, status, KILN_UNREACHABLE, "timed out");
    kiln_close(client);
}

static void reading_times_out(void **state)
{
    enum {
        SIZE = 48 << 20
    }; // more than sockets hold
    kiln_buffer *buffer = make_buffer(*state, SIZE, false);
    kiln_job *small = kiln_job_create(*state);
    kiln_job_fill(small, buffer, 0, 4, 1);
    void *zeros = test_calloc(1, SIZE);
    kiln_job *large = kiln_job_create(*state);
    kiln_job_write(large, buffer, 0, SIZE, zeros);

    tell_relay("stall");
    struct tally tally = {0};
    assert_ok(*state, kiln_job_submit(small, count_result, &tally));
    assert_ok(*state, kiln_job_submit(large, count_result, &tally));
    assert_status(*state, kiln_finish(*state), KILN_UNREACHABLE, "silent for 2000 ms");
    assert_int_equal(tally.of[KILN_OUTCOME_UNKNOWN], 1);
    assert_int_equal(tally.of[KILN_NOT_RUN], 1);

    // The same of bytes that go straight from the caller's memory.
    tell_relay("resume");
    assert_ok(*state, kiln_reconnect(*state));
    large = kiln_job_create(*state);
    kiln_job_write(large, make_buffer(*state, SIZE, false), 0, SIZE, zeros);
    tell_relay("stall");
    assert_status(*state, kiln_job_run(large), KILN_NOT_RUN, "silent");
    test_free(zeros);
}

static void steady_requests_do_not_hide_the_silence(void **state)
{
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, make_buffer(*state, 4, false), 0, 4, 1);
    tell_relay("stall");
    do {
        assert_ok(*state, kiln_job_submit(job, NULL, NULL));
        usleep(10000);
    } while (kiln_dispatch(*state, 0) == KILN_OK);
    assert_non_null(strstr(kiln_message(*state), "silent"));
}

static void a_client_that_is_busy_elsewhere_stays_connected(void **state)
{
    int value = 0;
    kiln_buffer *buffer = make_buffer(*state, 4, false);
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, buffer, 0, 4, 7);
    assert_ok(*state, kiln_job_submit(job, NULL, NULL));
    assert_ok(*state, kiln_dispatch(*state, 0));

    // If the heartbeat's thread took this signal, it would end the process.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    sleep(LONGER_THAN_PATIENCE_SECONDS);
    assert_int_equal(sigwaitinfo(&signals, NULL), SIGUSR1);

    assert_ok(*state, kiln_buffer_read(buffer, 0, 4, &value));
    assert_int_equal(value, 7);
}

static void heartbeats_cover_a_long_wait(void **state)
{
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, make_buffer(*state, 4, false), 0, 4, 1);
    assert_ok(*state, kiln_job_prepare(job));
    struct tally tally = {0};
    kiln_stream_desc desc =
        KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .frames = 2,
                  .rate = 1.0 / LONGER_THAN_PATIENCE_SECONDS, .done = count_result, .user = &tally);
    assert_ok(*state, kiln_stream_start(*state, &desc, NULL));
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(tally.of[KILN_OK], 1);
}

// It asks for heartbeats that are too rare to wake a loop that has missed something.
static void an_event_loop_misses_nothing(void **state)
{
    enum {
        SIZE = 3 << 20
    };
    uint8_t *sent = test_malloc(SIZE);
    uint8_t *received = test_malloc(SIZE);
    kiln_buffer *buffer = make_buffer(*state, SIZE, false);
    for (size_t size = 1; size <= SIZE; size += size / 3 + 1) {
        assert_int_equal(getrandom(sent, size, 0), size);
        kiln_job *job = kiln_job_create(*state);
        kiln_job_write(job, buffer, 0, size, sent);
        kiln_job_read(job, buffer, 0, size, received);
        struct tally tally = {0};
        for (int i = 0; i < 3; i++) {
            assert_ok(*state, kiln_job_submit(job, count_result, &tally));
        }
        while (tally.of[KILN_OK] < 3) {
            struct pollfd watched = {.fd = kiln_fd(*state), .events = kiln_events(*state)};
            assert_int_equal(poll(&watched, 1, 60000), 1);
            assert_ok(*state, kiln_dispatch(*state, 0));
        }
        assert_memory_equal(sent, received, size);
    }
    test_free(sent);
    test_free(received);
}

enum {
    FRAME_BYTES = 256 << 10,
    FRAMES_SEEN = 8,
};

struct viewer {
    kiln_client *direct; // sees the stream's progress without the relay's delay
    kiln_buffer *progress;
    kiln_stream *stream;
    uint32_t frame[FRAME_BYTES / 4];
    uint32_t reached; // by the stream, when the previous frame was delivered
    int seen;
};

static void check_freshness(void *user, uint64_t frame, const kiln_result *result)
{
    struct viewer *viewer = user;
    assert_int_equal(result->status, KILN_OK);
    assert_int_equal(viewer->frame[0], frame);
    assert_int_equal(viewer->frame[FRAME_BYTES / 4 - 1], frame);
    // Had frames queued on the way, this one would be older than what the daemon had by then.
    assert_true(frame >= viewer->reached);
    assert_ok(viewer->direct, kiln_buffer_read(viewer->progress, 0, 4, &viewer->reached));
    if (++viewer->seen == FRAMES_SEEN) {
        assert_true(frame > FRAMES_SEEN);
        kiln_stream_stop(viewer->stream);
    }
}

static void a_newest_stream_stays_fresh(void **state)
{
    static struct viewer viewer;
    kiln_buffer *buffer = make_buffer(*state, FRAME_BYTES, false);
    assert_ok(*state, kiln_buffer_publish(buffer, "progress", KILN_RESIDENT));
    kiln_status status = kiln_connect(
        &KILN_DESC(kiln_connect_desc, .address = getenv("DIRECT_ADDR")), &viewer.direct);
    assert_ok(viewer.direct, status);
    assert_ok(viewer.direct, kiln_buffer_open(viewer.direct, "progress", &viewer.progress));

    kiln_job *job = kiln_job_create(*state);
    kiln_step *fill = kiln_job_fill(job, buffer, 0, FRAME_BYTES, 0);
    kiln_argument_follow(kiln_step_argument(fill, "value"), KILN_FRAME);
    kiln_job_read(job, buffer, 0, FRAME_BYTES, viewer.frame);
    assert_ok(*state, kiln_job_prepare(job));
    kiln_stream_desc desc = KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .rate = 100,
                                      .newest = true, .frame = check_freshness, .user = &viewer);
    assert_ok(*state, kiln_stream_start(*state, &desc, &viewer.stream));
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(viewer.seen, FRAMES_SEEN);
    kiln_close(viewer.direct);
}

#define IMPATIENT_TEST(test)                                                                       \
    cmocka_unit_test_setup_teardown(test, connect_impatiently, close_client)

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(connecting_times_out),
        IMPATIENT_TEST(reading_times_out),
        IMPATIENT_TEST(steady_requests_do_not_hide_the_silence),
        IMPATIENT_TEST(a_client_that_is_busy_elsewhere_stays_connected),
        IMPATIENT_TEST(heartbeats_cover_a_long_wait),
        cmocka_unit_test_setup_teardown(an_event_loop_misses_nothing, connect_patiently,
                                        close_client),
        CLIENT_TEST(a_newest_stream_stays_fresh),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}

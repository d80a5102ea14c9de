// Runs that are cancelled or expire have no effect, whatever kind of buffer they use.
#include "tests/system/library/support.h"

enum {
    RUNS = 100,
    SLOW_RUNS = 8,
    FIRST_COUNT = 5000,
};

// Gives a job that runs `source` once on `buffer`.
static kiln_job *describe(kiln_client *client, const char *source, kiln_buffer *buffer)
{
    kiln_kernel *kernel;
    assert_ok(client,
              kiln_kernel_load(client, &KILN_DESC(kiln_kernel_desc, .source = source), &kernel));
    kiln_job *job = kiln_job_create(client);
    kiln_step_bind(kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1), "values", buffer);
    return job;
}

// Queues runs that each add one, behind timed jobs, which keep the GPU to themselves.
static void check_dropping(kiln_client *client, kiln_status reason, bool shared, bool prepared)
{
    kiln_job *slow = describe(
        client,
        GLSL
        "layout(binding = 0) buffer B { float values[]; };\n"
        "void main() { for (int i = 0; i < 60000; i++) values[i & 7] = cos(values[(i + 7) & 7]); }",
        make_buffer(client, 32, false));
    kiln_job_time(slow);
    kiln_buffer *counter = make_buffer(client, 4, shared);
    int count = FIRST_COUNT;
    assert_ok(client, kiln_buffer_write(counter, 0, 4, &count));
    kiln_job *job = describe(client,
                             GLSL "layout(binding = 0) buffer B { int values[]; };\n"
                                  "void main() { values[0]++; }",
                             counter);
    if (prepared) {
        assert_ok(client, kiln_job_prepare(job));
    }

    struct tally others = {0};
    for (int i = 0; i < SLOW_RUNS; i++) {
        assert_ok(client, kiln_job_submit(slow, count_result, &others));
    }
    struct tally tally = {0};
    kiln_job_set_deadline(job, reason == KILN_EXPIRED ? 1 : 0);
    for (int i = 0; i < RUNS; i++) {
        assert_ok(client, kiln_job_submit(job, count_result, &tally));
    }
    if (reason == KILN_CANCELLED) {
        assert_ok(client, kiln_job_cancel(job));
    }
    kiln_job_set_deadline(job, 0);
    assert_ok(client, kiln_job_submit(job, count_result, &others));
    assert_ok(client, kiln_finish(client));

    assert_int_equal(others.of[KILN_OK], SLOW_RUNS + 1);
    assert_in_range(tally.of[reason], 1, RUNS);
    assert_int_equal(tally.of[reason] + tally.of[KILN_OK], RUNS);
    assert_ok(client, kiln_buffer_read(counter, 0, 4, &count));
    assert_int_equal(count, FIRST_COUNT + tally.of[KILN_OK] + 1);
}

static void cancelled_runs_have_no_effect(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        check_dropping(*state, KILN_CANCELLED, variant & 1, variant & 2);
    }
}

static void expired_runs_have_no_effect(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        check_dropping(*state, KILN_EXPIRED, variant & 1, variant & 2);
    }
}

static void a_busy_client_can_still_cancel(void **state)
{
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, make_buffer(*state, 4, false), 0, 4, 1);
    struct tally tally = {0};
    int accepted = 0;
    while (kiln_job_submit(job, count_result, &tally) == KILN_OK) {
        accepted++;
    }
    assert_ok(*state, kiln_job_cancel(job));
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(tally.of[KILN_OK] + tally.of[KILN_CANCELLED], accepted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(cancelled_runs_have_no_effect),
        CLIENT_TEST(expired_runs_have_no_effect),
        CLIENT_TEST(a_busy_client_can_still_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

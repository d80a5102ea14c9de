// Findings, printf and profiles reach a C program, by each way of running a job.
#include "tests/system/library/support.h"

static const char source[] = GLSL "layout(binding = 0) buffer B { uint values[]; };\n"
                                  "layout(push_constant) uniform P { uint at; };\n"
                                  "void main() { printf(\"at %u\", at); values[0] = 7;\n"
                                  "              values[at] = 7; }";

static kiln_argument *add_step(kiln_client *client, kiln_job *job, kiln_buffer *values,
                               const char *sanitize)
{
    kiln_kernel *kernel;
    const kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .path = "k.comp", .source = source, .sanitize = sanitize);
    assert_ok(client, kiln_kernel_load(client, &desc, &kernel));
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_GROUPS, 3, 1, 1);
    kiln_step_bind(step, "values", values);
    return kiln_step_set_number(step, "at", 4);
}

static void a_finding_is_a_status_of_a_job_that_ran_whole(void **state)
{
    kiln_client *client = *state;
    kiln_buffer *values = make_buffer(client, 16, true);
    kiln_job *job = kiln_job_create(client);
    kiln_job_fill(job, values, 0, 16, 0);
    kiln_argument *at = add_step(client, job, values, "all");
    assert_ok(client, kiln_job_prepare(job));
    for (int run = 0; run < 3; run++) {
        assert_status(client, kiln_job_run(job), KILN_FINDING, "k.comp:6: out_of_range: writes");
        assert_int_equal(*(uint32_t *)kiln_buffer_data(values), 7);
    }
    const kiln_report *report = kiln_report_retain(kiln_last_report(client));

    kiln_argument_set(at, KILN_UINT32, &(uint32_t){3}, 1);
    assert_ok(client, kiln_job_run(job));
    assert_null(kiln_last_report(client)->findings[0]);
    assert_string_equal(kiln_last_report(client)->printed, "at 3\nat 3\nat 3\n");
    assert_ok(client, kiln_job_run(kiln_job_create(client)));
    assert_null(kiln_last_report(client));

    const kiln_finding *finding = report->findings[0];
    assert_null(report->findings[1]);
    assert_string_equal(finding->kind, "out_of_range");
    assert_string_equal(finding->kernel, "main");
    assert_int_equal(finding->step, 1);
    assert_int_equal(finding->count, 3);
    kiln_report_release(report);
}

static void count_frame(void *tally, uint64_t frame, const kiln_result *result)
{
    assert_int_equal(result->status, frame < 4 ? KILN_OK : KILN_FINDING);
    assert_int_equal(result->report->step_count, 2);
    assert_int_equal(result->report->step_ns[0], 0);
    assert_in_range(result->report->step_ns[1], 1, result->gpu_ns);
    count_result(tally, result);
}

static void a_checked_stream_delivers_every_frame(void **state)
{
    kiln_client *client = *state;
    kiln_buffer *values = make_buffer(client, 16, false);
    kiln_job *job = kiln_job_create(client);
    kiln_job_fill(job, values, 0, 0, 0);
    kiln_argument_follow(add_step(client, job, values, "all"), KILN_FRAME);
    kiln_job_profile(job);
    assert_ok(client, kiln_job_prepare(job));
    struct tally tally = {0};
    const kiln_stream_desc desc =
        KILN_DESC(kiln_stream_desc, .jobs = &job, .job_count = 1, .frames = 20, .newest = true,
                  .frame = count_frame, .done = count_result, .user = &tally);
    assert_ok(client, kiln_stream_start(client, &desc, NULL));
    assert_ok(client, kiln_finish(client));
    assert_int_equal(tally.of[KILN_OK], 4 + 1);
    assert_int_equal(tally.of[KILN_FINDING], 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_finding_is_a_status_of_a_job_that_ran_whole),
        CLIENT_TEST(a_checked_stream_delivers_every_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Streams through the public header, against a real daemon.
#include "tests/system/library/support.h"

static const char step_source[] =
    GLSL "layout(binding = 0) readonly buffer A { float before[]; };\n"
         "layout(binding = 1) buffer B { float after[]; };\n"
         "layout(push_constant) uniform P { uint frame; float time; };\n"
         "void main() { after[0] = before[0] + 1; after[1] = frame; after[2] = time; }\n";

// Two jobs that swap a pair of buffers. Each reads into its own row, and receives a size of its
// own.
struct viewer {
    kiln_job *jobs[2];
    kiln_buffer *buffers[2];
    kiln_stream *stream;
    float rows[2][3];
    size_t received;
    uint64_t stop_after;
    int64_t latest;
    int delivered;
    int mistakes;
    struct tally ended;
};

static void on_data(void *user, const void *data, size_t size)
{
    (void)data;
    ((struct viewer *)user)->received = size;
}

static void on_frame(void *user, uint64_t frame, const kiln_result *result)
{
    struct viewer *viewer = user;
    const float *row = viewer->rows[frame % 2];
    float number = (float)frame;
    viewer->mistakes += result->status || (int64_t)frame <= viewer->latest ||
                        row[0] != number + 1 || row[1] != number || row[2] != number / 4 ||
                        viewer->received != 4 + frame % 2 * 4;
    viewer->latest = (int64_t)frame;
    if ((uint64_t)++viewer->delivered == viewer->stop_after) {
        kiln_stream_stop(viewer->stream);
    }
}

static void on_done(void *user, const kiln_result *result)
{
    count_result(&((struct viewer *)user)->ended, result);
}

static kiln_stream_desc describe(kiln_client *client, struct viewer *viewer, bool shared)
{
    *viewer = (struct viewer){
        .buffers = {make_buffer(client, 12, shared), make_buffer(client, 12, shared)},
        .latest = -1,
    };
    kiln_kernel *kernel;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = step_source);
    assert_ok(client, kiln_kernel_load(client, &desc, &kernel));
    for (size_t i = 0; i < 2; i++) {
        kiln_job *job = viewer->jobs[i] = kiln_job_create(client);
        kiln_step *step = kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1);
        kiln_step_bind(step, "before", viewer->buffers[i]);
        kiln_step_bind(step, "after", viewer->buffers[!i]);
        kiln_argument_follow(kiln_step_set_number(step, "frame", 0), KILN_FRAME);
        kiln_argument_follow(kiln_step_set_number(step, "time", 0), KILN_TIME);
        kiln_job_read(job, viewer->buffers[!i], 0, 12, viewer->rows[i]);
        kiln_job_receive(job, viewer->buffers[!i], 0, 4 + i * 4, on_data);
        assert_ok(client, kiln_job_prepare(job));
    }
    kiln_kernel_destroy(kernel);
    return KILN_DESC(kiln_stream_desc, .jobs = viewer->jobs, .job_count = 2, .timestep = 0.25,
                     .frame = on_frame, .done = on_done, .user = viewer);
}

static void every_frame_arrives_in_order(void **state)
{
    struct viewer viewer;
    kiln_stream_desc desc = describe(*state, &viewer, false);
    desc.frames = 301;
    assert_ok(*state, kiln_stream_start(*state, &desc, NULL));
    for (size_t i = 0; i < 2; i++) {
        kiln_job_destroy(viewer.jobs[i]);
        kiln_buffer_destroy(viewer.buffers[i]);
    }
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(viewer.delivered, 301);
    assert_int_equal(viewer.mistakes, 0);
    assert_int_equal(viewer.ended.of[KILN_OK], 1);
}

static void a_slow_client_gets_the_newest_frame(void **state)
{
    struct viewer viewer;
    kiln_stream_desc desc = describe(*state, &viewer, false);
    desc.frames = 100;
    desc.newest = true;
    assert_ok(*state, kiln_buffer_publish(viewer.buffers[0], "progress", KILN_RESIDENT));
    assert_ok(*state, kiln_stream_start(*state, &desc, NULL));
    assert_ok(*state, kiln_flush(*state));

    // Another client sees the stream through to its end, while this one takes nothing.
    void *other;
    kiln_buffer *progress;
    connect_client(&other);
    assert_ok(other, kiln_buffer_open(other, "progress", &progress));
    for (float frames = 0; frames < 100;) {
        assert_ok(other, kiln_buffer_read(progress, 0, 4, &frames));
    }
    close_client(&other);

    assert_ok(*state, kiln_finish(*state));
    assert_in_range(viewer.delivered, 1, 3);
    assert_int_equal(viewer.latest, 99);
    assert_int_equal(viewer.mistakes, 0);
}

static void a_stopped_stream_delivers_no_more(void **state)
{
    for (int newest = 0; newest < 2; newest++) {
        struct viewer viewer;
        kiln_stream_desc desc = describe(*state, &viewer, false);
        desc.newest = newest;
        viewer.stop_after = 9;
        assert_ok(*state, kiln_stream_start(*state, &desc, &viewer.stream));
        assert_ok(*state, kiln_buffer_write(make_buffer(*state, 4, false), 0, 4, "side"));
        assert_ok(*state, kiln_finish(*state));
        assert_int_equal(viewer.delivered, 9);
        assert_int_equal(viewer.mistakes, 0);
        assert_int_equal(viewer.ended.of[KILN_OK], 1);
    }
}

static void closing_ends_a_stream(void **state)
{
    struct viewer viewer;
    kiln_stream_desc desc = describe(*state, &viewer, false);
    assert_ok(*state, kiln_stream_start(*state, &desc, NULL));
    assert_ok(*state, kiln_dispatch(*state, -1));
    assert_true(viewer.delivered > 0);
    kiln_close(*state);
    *state = NULL;
    assert_int_equal(viewer.ended.of[KILN_OUTCOME_UNKNOWN], 1);
}

static void shared_buffers_stream_only_if_truly_shared(void **state)
{
    const kiln_info *info;
    assert_ok(*state, kiln_get_info(*state, &info));
    struct viewer viewer;
    kiln_stream_desc desc = describe(*state, &viewer, true);
    desc.frames = 4;
    assert_int_equal(kiln_stream_start(*state, &desc, NULL),
                     info->shared_memory ? KILN_OK : KILN_UNSUPPORTED);
    assert_ok(*state, kiln_finish(*state));
    assert_float_equal(*(float *)kiln_buffer_data(viewer.buffers[0]), info->shared_memory ? 4 : 0,
                       0);
}

static void unfit_jobs_are_refused(void **state)
{
    kiln_job *job = kiln_job_create(*state);
    kiln_job_write(job, make_buffer(*state, 4, false), 0, 4, "data");
    kiln_stream_desc desc = KILN_DESC(kiln_stream_desc, .jobs = &job);
    assert_status(*state, kiln_stream_start(*state, &desc, NULL), KILN_INVALID, "one job");
    desc.job_count = 1;
    assert_status(*state, kiln_stream_start(*state, &desc, NULL), KILN_INVALID, "not prepared");
    assert_ok(*state, kiln_job_prepare(job));
    assert_status(*state, kiln_stream_start(*state, &desc, NULL), KILN_INVALID, "is a write");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(every_frame_arrives_in_order),
        CLIENT_TEST(a_slow_client_gets_the_newest_frame),
        CLIENT_TEST(a_stopped_stream_delivers_no_more),
        CLIENT_TEST(closing_ends_a_stream),
        CLIENT_TEST(shared_buffers_stream_only_if_truly_shared),
        CLIENT_TEST(unfit_jobs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

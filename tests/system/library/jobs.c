// Jobs, buffers and kernels through the public header, against a real daemon.
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/library/support.h"

static const char add_source[] =
    "#version 450\n"
    "layout(local_size_x = 64) in;\n"
    "layout(binding = 0) readonly buffer A { int terms[]; };\n"
    "layout(binding = 1) buffer B { int sums[]; };\n"
    "layout(push_constant) uniform P { int gain; };\n"
    "void main() { uint i = gl_GlobalInvocationID.x; sums[i] += gain * terms[i]; }\n";

static kiln_step *add_dispatch(kiln_client *client, kiln_job *job)
{
    kiln_kernel *kernel;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = add_source);
    assert_ok(client, kiln_kernel_load(client, &desc, &kernel));
    assert_int_equal(kiln_kernel_interface(kernel)->group_size[0], 64);
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_THREADS, 64, 1, 1);
    kiln_kernel_destroy(kernel); // the job keeps it
    return step;
}

static void large_transfers_round_trip(void **state)
{
    const size_t size = (19 << 20) + 3;
    uint8_t *sent = test_malloc(size);
    uint8_t *received = test_malloc(size);
    assert_int_equal(getrandom(sent, size, 0), size);
    for (int shared = 0; shared < 2; shared++) {
        kiln_buffer *buffer = make_buffer(*state, size + 1, shared);
        assert_ok(*state, kiln_buffer_write(buffer, 1, size, sent));
        assert_status(*state, kiln_buffer_write(buffer, 2, size, sent), KILN_OUT_OF_RANGE, "leave");
        memset(received, 0, size);
        assert_ok(*state, kiln_buffer_read(buffer, 1, size, received));
        assert_int_equal(memcmp(sent, received, size), 0);
    }
    test_free(sent);
    test_free(received);
}

static void pending_runs_build_on_each_other(void **state)
{
    kiln_buffer *terms = make_buffer(*state, 256, true);
    kiln_buffer *sums = make_buffer(*state, 1024, true);
    int *term = kiln_buffer_data(terms);
    int *sum = kiln_buffer_data(sums);
    term[5] = 3;
    sum[64 + 5] = 1000;
    kiln_job *job = kiln_job_create(*state);
    kiln_step *step = add_dispatch(*state, job);
    kiln_step_bind(step, "terms", terms);
    kiln_argument *range = kiln_step_bind(step, "sums", sums);
    kiln_argument *gain = kiln_step_set_number(step, "gain", 1);
    assert_ok(*state, kiln_job_prepare(job));
    kiln_argument_set(gain, KILN_INT8, &(int8_t){-2}, 1); // once, for every later run
    struct tally tally = {0};
    for (uint64_t i = 0; i < 40; i++) {
        kiln_argument_move(range, (3 - i % 4) * 256);
        assert_ok(*state, kiln_job_submit(job, count_result, &tally));
    }
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(tally.of[KILN_OK], 40);
    for (int slot = 0; slot < 4; slot++) {
        assert_int_equal(sum[slot * 64 + 5], (slot == 1 ? 1000 : 0) - 60);
    }
}

static void jobs_keep_their_buffers_and_can_be_rebound(void **state)
{
    kiln_buffer *first = make_buffer(*state, 4, false);
    kiln_job *job = kiln_job_create(*state);
    kiln_step *fill = kiln_job_fill(job, first, 0, KILN_REST, 7);
    kiln_buffer_destroy(first);
    kiln_buffer *second = make_buffer(*state, 4, true);
    assert_ok(*state, kiln_job_prepare(job));
    assert_ok(*state, kiln_job_run(job));
    assert_int_equal(*(int *)kiln_buffer_data(second), 0);
    kiln_step_bind(fill, "to", second);
    assert_ok(*state, kiln_job_run(job));
    assert_int_equal(*(int *)kiln_buffer_data(second), 7);
}

static void a_refused_job_leaves_shared_memory_alone(void **state)
{
    kiln_buffer *buffer = make_buffer(*state, 4, true);
    *(int *)kiln_buffer_data(buffer) = 42;
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, buffer, 0, 4, 7);
    kiln_job_builtin(job, "nonsense");
    assert_int_not_equal(kiln_job_run(job), KILN_OK);
    assert_non_null(strstr(kiln_message(*state), "nonsense"));
    assert_int_equal(*(int *)kiln_buffer_data(buffer), 42);
}

static void a_refused_kernel_explains_its_jobs(void **state)
{
    kiln_kernel *kernel;
    kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .path = "bad.comp", .source = "#version 450\nwrong\n");
    assert_ok(*state, kiln_kernel_load_async(*state, &desc, &kernel, NULL, NULL));
    kiln_job *job = kiln_job_create(*state);
    kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1);
    assert_status(*state, kiln_job_run(job), KILN_BAD_SHADER, "bad.comp");
    assert_status(*state, kiln_job_submit(job, NULL, NULL), KILN_BAD_SHADER, "bad.comp");
}

static void uncollected_readbacks_are_bounded(void **state)
{
    int value = 0;
    kiln_buffer *buffer = make_buffer(*state, 4, false);
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, buffer, 0, 4, 9);
    kiln_job_read(job, buffer, 0, 4, &value);
    struct tally tally = {0};
    int accepted = 0;
    for (int i = 0; i < 10000; i++) {
        accepted += kiln_job_submit(job, count_result, &tally) == KILN_OK;
    }
    assert_int_equal(accepted, 4096);
    assert_status(*state, kiln_job_submit(job, NULL, NULL), KILN_BUSY, "kiln_dispatch");
    assert_ok(*state, kiln_job_run(job));
    assert_ok(*state, kiln_finish(*state));
    assert_int_equal(tally.of[KILN_OK], accepted);
    assert_int_equal(value, 9);
}

static void append_bytes(void *text, const void *data, size_t size)
{
    memcpy(strchr(text, '\0'), data, size);
}

static void received_bytes_go_to_their_own_run(void **state)
{
    kiln_buffer *buffer = make_buffer(*state, 6, false);
    assert_ok(*state, kiln_buffer_write(buffer, 0, 6, "abcdef"));
    kiln_job *job = kiln_job_create(*state);
    kiln_job_receive(job, buffer, 0, 1, append_bytes);
    kiln_step *rest = kiln_job_receive(job, buffer, 2, KILN_REST, append_bytes);
    char first[8] = "";
    char second[8] = "";
    assert_ok(*state, kiln_job_submit(job, NULL, first));
    kiln_argument_move(kiln_step_argument(rest, "from"), 5);
    assert_ok(*state, kiln_job_submit(job, NULL, second));
    assert_ok(*state, kiln_finish(*state));
    assert_string_equal(first, "acdef");
    assert_string_equal(second, "af");
}

static void count_named(void *count, const kiln_named *named)
{
    *(int *)count += strcmp(named->name, "kept") == 0 && named->buffer->size == 8;
}

static void names_keep_data_and_labels(void **state)
{
    kiln_buffer *buffer;
    kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .size = 8, .type = "<i4", .axes = 1, .shape = {2});
    assert_ok(*state, kiln_buffer_create(*state, &desc, &buffer));
    assert_ok(*state, kiln_buffer_write(buffer, 4, 4, &(int){77}));
    assert_ok(*state, kiln_buffer_publish(buffer, "kept", KILN_RESIDENT));
    kiln_buffer_destroy(buffer);
    int found = 0;
    assert_ok(*state, kiln_named_list(*state, KILN_NAMED_BUFFER, count_named, &found));
    assert_int_equal(found, 1);
    assert_ok(*state, kiln_buffer_open(*state, "kept", &buffer));
    assert_string_equal(kiln_buffer_describe(buffer)->type, "<i4");
    assert_ok(*state, kiln_named_remove(*state, KILN_NAMED_BUFFER, "kept"));
    assert_ok(*state, kiln_buffer_read(buffer, 4, 4, &found));
    assert_int_equal(found, 77);
    assert_status(*state, kiln_buffer_open(*state, "kept", &buffer), KILN_NOT_FOUND, "kept");
}

static void a_forked_child_leaves_the_connection_alone(void **state)
{
    const kiln_info *info;
    pid_t child = fork();
    if (child == 0) {
        kiln_status status = kiln_get_info(*state, &info);
        kiln_close(*state);
        _exit(status);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), KILN_UNREACHABLE);
    assert_ok(*state, kiln_get_info(*state, &info));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(large_transfers_round_trip),
        CLIENT_TEST(pending_runs_build_on_each_other),
        CLIENT_TEST(jobs_keep_their_buffers_and_can_be_rebound),
        CLIENT_TEST(a_refused_job_leaves_shared_memory_alone),
        CLIENT_TEST(a_refused_kernel_explains_its_jobs),
        CLIENT_TEST(uncollected_readbacks_are_bounded),
        CLIENT_TEST(received_bytes_go_to_their_own_run),
        CLIENT_TEST(names_keep_data_and_labels),
        CLIENT_TEST(a_forked_child_leaves_the_connection_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// The compiler process, driven through its socket as the engine drives it.
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/message.h"
#include "proto/writer.h"
#include "server/compile/compiler.h"
#include "tests/check.h"
#include "tests/unit/compile/target.h"

#define HEAD "#version 450\nlayout(local_size_x = 8) in;\n"
#define OUT "layout(binding = 0) buffer Out { uint result[]; };\n"

static const struct target small_device = {.group_size = {128, 128, 4},
                                           .group_threads = 256,
                                           .group_memory = 1024,
                                           .push_size = 16,
                                           .uniform_size = 64,
                                           .uniform_blocks = 1,
                                           .storage_buffers = 2,
                                           .loop_limit = 777};

struct answer {
    uint8_t bytes[1 << 16];
    msgpack_zone zone;
    enum status status;
    char text[1024];
    const msgpack_object *result, *interface;
};

static void write_request(struct writer *writer, const char *source, const char *feature)
{
    size_t start = writer_begin_frame(writer);
    writer_array(writer, 2);
    writer_map(writer, 2);
    writer_field_string(writer, "language", "glsl");
    writer_field_array(writer, "files", 1);
    writer_map(writer, 2);
    writer_field_string(writer, "name", "test.comp");
    writer_field_string(writer, "text", source);

    write_target(writer, &small_device, feature);
    writer_end_frame(writer, start, (struct frame_header){.type = FRAME_KERNEL, .tag = 7});
}

// Sends all but the last `cut` bytes of a request, for a small device that has one feature.
static void ask(struct answer *answer, const char *source, const char *feature, size_t cut)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        close(ends[0]);
        compiler_main(ends[1]);
    }
    close(ends[1]);

    struct writer writer = {0};
    write_request(&writer, source, feature);
    size_t sent = writer.bytes.count - cut;
    assert_int_equal(write(ends[0], writer.bytes.items, sent), sent);
    writer_free(&writer);
    shutdown(ends[0], SHUT_WR);
    ssize_t size = recv(ends[0], answer->bytes, sizeof answer->bytes, MSG_WAITALL);
    close(ends[0]);
    int ending;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);

    struct error error = {0};
    struct frame_header header;
    msgpack_object message;
    assert_int_equal(frame_decode(answer->bytes, &header, &error), STATUS_OK);
    assert_int_equal(header.type, FRAME_DONE);
    assert_int_equal(header.tag, 7);
    assert_int_equal(size, FRAME_HEADER_BYTES + header.message_size);
    message_unpack(answer->bytes + FRAME_HEADER_BYTES, header.message_size, &answer->zone, &message,
                   &error);
    answer->status = value_uint(message_item(&message, 0, "status"), UINT8_MAX, &error);
    struct text text = value_text(message_item(&message, 1, "text"), &error);
    snprintf(answer->text, sizeof answer->text, "%.*s", (int)text.size, text.data);
    answer->result = message_item(&message, 2, "result").object;
    answer->interface = message_field(answer->result, "interface").object;
    assert_int_equal(error.status, STATUS_OK);
}

static void expect(struct answer *answer, const char *source, const char *feature,
                   enum status status, const char *words)
{
    ask(answer, source, feature, 0);
    if (answer->status != status || !strstr(answer->text, words)) {
        fail_msg("wanted %s with '%s', got %s: %s", status_name(status), words,
                 status_name(answer->status), answer->text);
    }
}

static void describes_a_kernel(void **state)
{
    struct answer *answer = *state;
    expect(answer,
           HEAD OUT "layout(push_constant) uniform P { uint a, b, n; };\n"
                    "shared uint tile[256];\n"
                    "void main() { for (uint i = 0; i < n; i++) result[i] = tile[i]; }",
           "", STATUS_OK, "");
    struct error error = {0};
    assert_int_equal(value_uint(message_field(answer->result, "push_size"), 99, &error), 12);
    struct text spirv = value_text(message_field(answer->result, "spirv"), &error);
    assert_true(spirv.size > 20);
    assert_memory_equal(spirv.data, "\x03\x02\x23\x07", 4);
    assert_int_equal(message_field(answer->interface, "warnings").object->via.array.size, 0);
}

static void only_loops_that_may_be_long_get_checks(void **state)
{
    static const struct {
        const char *code;
        bool has_checks;
    } cases[] = {
        {"for (int i = 0; i < 16; i++) result[i]++;", false},
        {"for (uint s = 128; s > 0; s >>= 1) { result[s]++; barrier(); }", false},
        {"for (int y = -2; y <= 2; y++) for (int x = 2; x >= -2; x--) result[x + y]++;", false},
        {"for (int i = 0; i < 100000; i++) result[i]++;", true},
        {"for (uint i = 9; i >= 0; i--) result[i]++;", true},
        {"for (int i = 0; i != 9; i += 2) result[i]++;", true},
        {"for (int i = 0; i < 9; i++) i -= int(result[i]);", true},
        {"for (uint i = 0; i < 9; i++) step_back(i);", true},
        {"int i = 0; while (i < 9) { if (result[i] > 0) continue; i++; }", true},
        {"for (uint i = result[0]; i < 9; i *= 2) result[i]++;", true},
        {"spin();", true},
    };
    struct answer *answer = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char source[512];
        snprintf(source, sizeof source,
                 HEAD OUT "void spin() { for (;;) result[0]++; }"
                          "void step_back(inout uint i) { i--; } void main() { %s }",
                 cases[i].code);
        expect(answer, source, "", STATUS_OK, "");
        const msgpack_object *loops = message_field(answer->result, "loops").object;
        if ((loops->via.array.size > 0) != cases[i].has_checks) {
            fail_msg("wrong for: %s", cases[i].code);
        }
    }
}

static void holds_kernels_to_the_target(void **state)
{
    static const char *const cases[][2] = {
        {"#version 450\nlayout(local_size_z = 5) in; void main() {}", "along z is 5"},
        {"#version 450\nlayout(local_size_x = 32, local_size_y = 9) in; void main() {}",
         "256 threads"},
        {HEAD OUT "shared vec3 t[65]; void main() { result[0] = uint(t[1].x); }",
         "1040 bytes of shared memory"},
        {HEAD OUT "layout(push_constant) uniform P { uint a[5]; };"
                  "void main() { result[0] = a[0]; }",
         "20 bytes of push constants"},
        {HEAD OUT "layout(binding = 1) uniform U { uint a[5]; }; void main() { result[0] = a[0]; }",
         "'U': it needs 80 bytes"},
        {HEAD OUT "layout(binding = 1) uniform U { uint a; };"
                  "layout(binding = 2) uniform V { uint b; }; void main() { result[0] = a + b; }",
         "2 uniform blocks"},
        {HEAD OUT "layout(binding = 1) buffer A { uint a; };"
                  "layout(binding = 2) buffer B { uint b; }; void main() { result[0] = a + b; }",
         "3 storage buffers"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(*state, cases[i][0], "", STATUS_OVER_LIMIT, cases[i][1]);
    }
}

static void optional_features_follow_the_target(void **state)
{
    const char *doubles =
        HEAD "layout(binding = 0) buffer B { double d; }; void main() { d *= d; }";
    expect(*state, doubles, "shaderInt64", STATUS_UNSUPPORTED, "shaderFloat64");
    expect(*state, doubles, "shaderFloat64", STATUS_OK, "");

    const char *atomics = "#version 450\n#extension GL_EXT_shader_atomic_float : require\n"
                          "shared float sum; void main() { atomicAdd(sum, 1.0); }";
    expect(*state, atomics, "shaderBufferFloat32AtomicAdd", STATUS_UNSUPPORTED,
           "shaderSharedFloat32AtomicAdd");
    expect(*state, atomics, "shaderSharedFloat32AtomicAdd", STATUS_OK, "");
}

static void answers_a_cut_request(void **state)
{
    struct answer *answer = *state;
    ask(answer, HEAD "void main() {}", "", 3);
    assert_int_equal(answer->status, STATUS_MALFORMED);
}

int main(void)
{
    static struct answer answer;
    if (!msgpack_zone_init(&answer.zone, MSGPACK_ZONE_CHUNK_SIZE)) {
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(describes_a_kernel, &answer),
        cmocka_unit_test_prestate(only_loops_that_may_be_long_get_checks, &answer),
        cmocka_unit_test_prestate(holds_kernels_to_the_target, &answer),
        cmocka_unit_test_prestate(optional_features_follow_the_target, &answer),
        cmocka_unit_test_prestate(answers_a_cut_request, &answer),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    msgpack_zone_destroy(&answer.zone);
    return failures;
}

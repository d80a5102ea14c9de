// Runs the compiler in this process, for the targets that fuzz it.
#include "tests/fuzz/compile.h"

#include "server/compile/bundle.h"
#include "server/compile/compilation.h"
#include "tests/fuzz/fuzz.h"

static bool has_every_feature;

bool fuzz_target_has(const struct target *target, const char *feature) REPLACES(target_has);
bool fuzz_target_has(const struct target *target, const char *feature)
{
    (void)target;
    (void)feature;
    return has_every_feature;
}

static void write_target(struct writer *writer)
{
    writer_map(writer, 8);
    writer_field_array(writer, "group_size", 3);
    writer_uint(writer, 1024);
    writer_uint(writer, 1024);
    writer_uint(writer, 64);
    writer_field_uint(writer, "group_threads", 1024);
    writer_field_uint(writer, "group_memory", 49152);
    writer_field_uint(writer, "push_size", 256);
    writer_field_uint(writer, "uniform_size", 65536);
    writer_field_uint(writer, "uniform_blocks", 8);
    writer_field_uint(writer, "storage_buffers", 16);
    writer_field_uint(writer, "loop_limit", 65535);
}

// The engine may go on to rewrite a finished kernel. That may refuse, but must say why.
static void bundle(const msgpack_object *result)
{
    struct error error = {0};
    struct text spirv = value_text_or(message_field(result, "spirv"), "", &error);
    assert(!error.status);
    if (spirv.size) {
        struct writer twin = {0};
        bundle_rewrite(spirv, (struct bundle_shape){.width = 8, .push_binding = 64}, &twin, &error);
        assert(error.status ? error.message[0] : twin.bytes.count > spirv.size);
        writer_free(&twin);
    }
}

void fuzz_compile(enum frame_type type, struct writer *request, bool has_features)
{
    has_every_feature = has_features;
    struct writer question = {0};
    writer_array(&question, 2);
    writer_raw(&question, request->bytes.items, request->bytes.count);
    write_target(&question);

    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    assert(zone);
    msgpack_object message;
    struct error error = {0};
    message_unpack(question.bytes.items, question.bytes.count, zone, &message, &error);
    assert(!error.status);

    struct writer answer = {0};
    compilation_answer(type, &message, &answer);
    message_unpack(answer.bytes.items, answer.bytes.count, zone, &message, &error);
    uint64_t status = value_uint(message_item(&message, 0, "status"), STATUS_SYSTEM, &error);
    struct text text = value_text(message_item(&message, 1, "text"), &error);
    assert(!error.status);
    assert(status ? text.size > 0 : message_item(&message, 2, "result").object != NULL);
    if (status == STATUS_OK) {
        bundle(message_item(&message, 2, "result").object);
    }

    msgpack_zone_free(zone);
    writer_free(&answer);
    writer_free(&question);
    writer_free(request);
}

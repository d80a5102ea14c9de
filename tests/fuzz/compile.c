// Runs the compiler in this process, for the targets that fuzz it.
#include "tests/fuzz/compile.h"

#include "server/compile/pipeline.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/compile/target.h"

static bool has_every_feature;

bool fuzz_target_has(const struct target *target, const char *feature) REPLACES(target_has);
bool fuzz_target_has(const struct target *target, const char *feature)
{
    (void)target;
    (void)feature;
    return has_every_feature;
}

static const struct target common_device = {.group_size = {1024, 1024, 64},
                                            .group_threads = 1024,
                                            .group_memory = 49152,
                                            .push_size = 256,
                                            .uniform_size = 65536,
                                            .uniform_blocks = 8,
                                            .storage_buffers = 16,
                                            .loop_limit = 65535,
                                            .loop_checks = WHEN_ALWAYS,
                                            .bundle_width = 8};

// The rewriting for bundles may refuse a kernel, but must say why.
static void check_batched(const msgpack_object *result)
{
    struct error error = {0};
    const msgpack_object *batched = message_field(result, "batched").object;
    struct text spirv = value_text_or(message_field(batched, "spirv"), "", &error);
    struct text refusal = value_text_or(message_field(batched, "refusal"), "", &error);
    assert(!error.status && (!batched || spirv.size || refusal.size));
}

void fuzz_compile(enum frame_type type, struct writer *request, bool has_features)
{
    has_every_feature = has_features;
    struct writer input = {0};
    writer_array(&input, 2);
    writer_raw(&input, request->bytes.items, request->bytes.count);
    write_target(&input, &common_device, "");

    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    assert(zone);
    msgpack_object message;
    struct error error = {0};
    message_unpack(input.bytes.items, input.bytes.count, zone, &message, &error);
    assert(!error.status);

    struct writer answer = {0};
    pipeline_run(type, &message, &answer);
    message_unpack(answer.bytes.items, answer.bytes.count, zone, &message, &error);
    uint64_t status = value_uint(message_item(&message, 0, "status"), STATUS_SYSTEM, &error);
    struct text text = value_text(message_item(&message, 1, "text"), &error);
    assert(!error.status);
    assert(status ? text.size > 0 : message_item(&message, 2, "result").object != NULL);
    if (status == STATUS_OK) {
        check_batched(message_item(&message, 2, "result").object);
    }

    msgpack_zone_free(zone);
    writer_free(&answer);
    writer_free(&input);
    writer_free(request);
}

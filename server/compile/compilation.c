// Takes a kernel through the front end and the passes, in order.
#include "server/compile/compilation.h"

#include "proto/protocol.h"
#include "server/compile/binary.h"
#include "server/compile/front_end.h"
#include "server/compile/passes/passes.h"

static pass *const passes[] = {
    pass_restore_hlsl_names, pass_read_hints,     pass_strip,          pass_choose_entry,
    pass_specialise,         pass_fold_constants, pass_fix_group_size, pass_check_specialised,
    pass_trace_usage,        pass_reflect,        pass_describe_hlsl,  pass_prune,
    pass_check_features,     pass_check_limits,   pass_settle_formats, pass_bind,
    pass_match_direct3d,     pass_expand_copies,  pass_zero_variables, pass_clamp_indices,
};

static enum status compile(struct compilation *compilation, struct error *error)
{
    struct text spirv;
    if (front_end_translate(compilation, &spirv, error)) {
        return error->status;
    }
    binary_read(spirv, compilation->arena, &compilation->module, error);
    for (size_t i = 0; i < COUNT_OF(passes) && !error->status; i++) {
        passes[i](compilation, error);
    }
    if (!error->status) {
        binary_write(&compilation->module, &compilation->spirv, error);
    }
    return error_within(error, "%s", compilation->request.files.items[0].name);
}

// The result comes next.
static void begin_answer(struct writer *writer, enum status status, const char *text)
{
    writer_array(writer, 3);
    writer_uint(writer, status);
    writer_string(writer, text);
}

static void write_result(const struct compilation *compilation, struct writer *writer)
{
    begin_answer(writer, STATUS_OK, "");
    writer_map(writer, 3);
    writer_string(writer, "interface");
    interface_write(&compilation->interface, writer);
    writer_field_uint(writer, "push_size", compilation->push_size);
    writer_string(writer, "spirv");
    writer_binary(writer, compilation->spirv.data, compilation->spirv.size);
}

static void answer_entries(struct compilation *compilation, struct writer *writer,
                           struct error *error)
{
    string_list names = {0};
    if (front_end_list_kernels(compilation, &names, error)) {
        return;
    }
    begin_answer(writer, STATUS_OK, "");
    writer_map(writer, 1);
    writer_string(writer, "entries");
    writer_array(writer, names.count);
    for (size_t i = 0; i < names.count; i++) {
        writer_string(writer, names.items[i]);
    }
}

void compilation_answer(enum frame_type type, const msgpack_object *message, struct writer *writer)
{
    struct arena arena = {0};
    struct compilation compilation = {.arena = &arena};
    struct error error = {0};
    size_t start = writer->bytes.count;

    target_read(message_item(message, 1, "target").object, &compilation.target, &error);
    request_read(message_item(message, 0, "request").object, &arena, &compilation.request, &error);
    if (!error.status && type == FRAME_ENTRIES) {
        answer_entries(&compilation, writer, &error);
    } else if (!error.status && !compile(&compilation, &error)) {
        write_result(&compilation, writer);
    }
    if (writer->bytes.count - start > LIMIT_MESSAGE_BYTES) {
        error_set(&error, STATUS_OVER_LIMIT,
                  "the compiled kernel takes %zu bytes, over the limit of %d",
                  writer->bytes.count - start, LIMIT_MESSAGE_BYTES);
        writer->bytes.count = start;
    }
    if (error.status) {
        compilation_refuse(&error, writer);
    }
    arena_free(&arena);
}

void compilation_refuse(const struct error *error, struct writer *writer)
{
    begin_answer(writer, error->status, error->message);
    writer_nil(writer);
}

void compilation_warn(struct compilation *compilation, const char *sentence)
{
    enum {
        MOST_WARNINGS = 32
    };
    if (compilation->interface.warnings.count < MOST_WARNINGS) {
        *arena_push(compilation->arena, &compilation->interface.warnings) = sentence;
    }
}

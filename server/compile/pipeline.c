// Takes a kernel through its language's front end and the passes, in order.
#include "server/compile/pipeline.h"

#include "proto/protocol.h"
#include "server/compile/bundle.h"
#include "server/compile/glsl/glsl.h"
#include "server/compile/hlsl/hlsl.h"
#include "server/compile/loops/guard.h"
#include "server/compile/loops/work.h"
#include "server/compile/passes/passes.h"
#include "server/compile/reflect/reflect.h"
#include "server/compile/sanitize/sanitize.h"
#include "server/spirv/binary.h"

static pass *const passes[] = {
    pass_strip,
    pass_choose_entry,
    pass_specialise,
    pass_fold_constants,
    pass_resolve_group_size,
    pass_check_specialised,
    pass_split_resource_arrays,
    pass_reflect,
    pass_describe_hlsl,
    pass_prune,
    pass_check_features,
    pass_emulate_comparisons,
    pass_check_limits,
    pass_resolve_formats,
    pass_describe_sampling,
    pass_bind,
    pass_instrument,
    pass_guard_loops,
    pass_zero_variables,
    pass_clamp_indices,
};

// Gives the SPIR-V of a GLSL or SPIR-V shader. It is not validated yet.
static enum status translate(struct compilation *compilation, struct text *spirv,
                             struct error *error)
{
    const struct source_file *shader = &compilation->request.files.items[0];
    if (compilation->request.language == LANGUAGE_GLSL) {
        return glsl_translate(compilation, spirv, error);
    }
    if (compilation->request.defines.size) {
        compilation_warn(compilation, "macros have no effect on SPIR-V, which is compiled "
                                      "already: set its specialisation constants instead");
    }
    *spirv = shader->text;
    return STATUS_OK;
}

// Names the file's kernels, of which there is at least one, without compiling any.
static enum status list_kernels(struct compilation *compilation, string_list *names,
                                struct error *error)
{
    const struct source_file *shader = &compilation->request.files.items[0];
    if (compilation->request.language == LANGUAGE_HLSL) {
        return hlsl_list_kernels(compilation, names, error);
    }
    if (compilation->request.language == LANGUAGE_GLSL) {
        *arena_push(compilation->arena, names) = "main";
    } else if (!binary_read(shader->text, compilation->arena, &compilation->module, error)) {
        entry_list_kernels(&compilation->module, names, error);
    }
    return error_within(error, "%s", shader->name);
}

static enum status compile(struct compilation *compilation, struct error *error)
{
    struct text spirv = {0};
    const struct source_file *shader = &compilation->request.files.items[0];
    if (shader->text.size == 0) {
        return error_set(error, STATUS_BAD_SHADER, "%s is empty", shader->name);
    }
    bool is_hlsl = compilation->request.language == LANGUAGE_HLSL;
    if (is_hlsl ? hlsl_translate(compilation, error) : translate(compilation, &spirv, error)) {
        return error->status;
    }
    if (!is_hlsl) {
        binary_read(spirv, compilation->arena, &compilation->module, error);
    }
    for (size_t i = 0; i < COUNT_OF(passes) && !error->status; i++) {
        passes[i](compilation, error);
    }
    if (!error->status) {
        binary_write(&compilation->module, &compilation->spirv, error);
    }
    return is_hlsl ? hlsl_locate_error(compilation, error)
                   : error_within(error, "%s", shader->name);
}

// A reply is [status, text, result]. The caller writes the result.
static void begin_reply(struct writer *writer, enum status status, const char *text)
{
    writer_array(writer, 3);
    writer_uint(writer, status);
    writer_string(writer, text);
}

static void write_batched(const struct compilation *compilation, struct writer *writer)
{
    enum {
        LARGEST_BYTES = 256 << 10 // a larger kernel's jobs are not small
    };
    struct binding_count bindings = compilation_count_bindings(compilation);
    struct bundle_shape shape = {compilation->target.bundle_width, bindings.all};
    if (!shape.width || compilation->debug_bindings ||
        bindings.storage_buffers + bindings.uniform_blocks < bindings.all ||
        compilation->interface.group_size[2] > 1 || compilation->spirv.size > LARGEST_BYTES) {
        writer_nil(writer);
        return;
    }
    struct writer code = {0};
    struct error error = {0};
    writer_map(writer, 1);
    if (bundle_rewrite(compilation->spirv, shape, &code, &error)) {
        writer_field_string(writer, "refusal", error.message);
    } else {
        writer_string(writer, "spirv");
        writer_binary(writer, code.bytes.items, code.bytes.count);
    }
    writer_free(&code);
}

// Grows with what a driver makes of the kernel once it has inlined and unrolled it, and has written
// out the zeroing of its variables.
static uint64_t weigh(struct compilation *compilation)
{
    struct module *module = &compilation->module;
    struct loop_forest forest = loop_forest_find(module);
    const struct instruction *entry = module_definition(module, compilation->entry->operands[1]);
    return work_measure(&forest, entry, UINT32_MAX).instructions +
           limits_measure_memory(module).thread;
}

static void write_result(struct compilation *compilation, struct writer *writer)
{
    begin_reply(writer, STATUS_OK, "");
    writer_map(writer, 6 + (compilation->debug.size > 0));
    if (compilation->debug.size) {
        writer_string(writer, "debug");
        writer_raw(writer, compilation->debug.data, compilation->debug.size);
    }
    writer_string(writer, "interface");
    interface_write(&compilation->interface, writer);
    writer_field_uint(writer, "push_size", compilation->push_size);
    writer_field_uint(writer, "weight", weigh(compilation));
    writer_field_array(writer, "loops", compilation->loops.count);
    for (size_t i = 0; i < compilation->loops.count; i++) {
        writer_string(writer, compilation->loops.items[i]);
    }
    writer_string(writer, "spirv");
    writer_binary(writer, compilation->spirv.data, compilation->spirv.size);
    writer_string(writer, "batched");
    write_batched(compilation, writer);
}

static void write_entries(struct compilation *compilation, struct writer *writer,
                          struct error *error)
{
    string_list names = {0};
    if (list_kernels(compilation, &names, error)) {
        return;
    }
    begin_reply(writer, STATUS_OK, "");
    writer_map(writer, 1);
    writer_field_array(writer, "entries", names.count);
    for (size_t i = 0; i < names.count; i++) {
        writer_string(writer, names.items[i]);
    }
}

void pipeline_run(enum frame_type type, const msgpack_object *message, struct writer *writer)
{
    struct arena arena = {0};
    struct compilation compilation = {.arena = &arena};
    struct error error = {0};
    size_t start = writer->bytes.count;

    target_read(message_item(message, 1, "target").object, &compilation.target, &error);
    request_read(message_item(message, 0, "request").object, &arena, &compilation.request, &error);
    if (!error.status && type == FRAME_ENTRIES) {
        write_entries(&compilation, writer, &error);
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
        pipeline_write_error(&error, writer);
    }
    arena_free(&arena);
}

void pipeline_write_error(const struct error *error, struct writer *writer)
{
    begin_reply(writer, error->status, error->message);
    writer_nil(writer);
}

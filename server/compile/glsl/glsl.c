// Compiles GLSL with shaderc. It opens no file: includes come from the request.
#include "server/compile/glsl/glsl.h"

#include "server/compile/glsl/debug.h"

static const char *label_of(struct compilation *compilation, size_t index)
{
    return arena_print(compilation->arena, REQUEST_LABEL "%zu", index);
}

static shaderc_include_result *resolve_include(void *context, const char *path, int type,
                                               const char *includer_label, size_t depth)
{
    (void)type;
    struct compilation *compilation = context;
    struct error error = {0};
    const struct request *request = &compilation->request;
    const struct source_file *includer = request_take_label(request, &includer_label);
    const struct source_file *file = includer ? request_include(request, includer, path) : NULL;
    struct text source = {0};
    if (depth > REQUEST_DEEPEST_INCLUDE) {
        error_set(&error, STATUS_BAD_SHADER,
                  "includes nest over %d deep: does '%s' include itself?", REQUEST_DEEPEST_INCLUDE,
                  path);
    } else if (!file) {
        error_set(&error, STATUS_BAD_SHADER, "cannot find '%s'", path);
    } else {
        request_source_text(file, &source, &error);
        source = glsl_escape_formats(compilation->arena, source);
    }

    // To shaderc, a result with no name is a failure, and its content is the reason.
    const char *label =
        error.status ? "" : label_of(compilation, (size_t)(file - request->files.items));
    if (error.status) {
        source = text_of(arena_print(compilation->arena, "%s", error.message));
    }
    shaderc_include_result *result = arena_allocate(compilation->arena, 1, sizeof *result);
    *result = (shaderc_include_result){label, strlen(label), source.data, source.size};
    return result;
}

static void release_include(void *context, shaderc_include_result *result)
{
    (void)context;
    (void)result;
}

static void configure(struct compilation *compilation, shaderc_compile_options_t options)
{
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_3);
    // Optimising would drop the names that resources are bound by. The driver optimises anyway.
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_zero);
    shaderc_compile_options_set_include_callbacks(options, resolve_include, release_include,
                                                  compilation);
    glsl_configure_debugging(compilation, options);
    const msgpack_object_map *defines = &compilation->request.defines;
    for (size_t i = 0; i < defines->size; i++) {
        struct text name = request_text(&defines->ptr[i].key);
        struct text text = request_text(&defines->ptr[i].val);
        shaderc_compile_options_add_macro_definition(options, name.data, name.size, text.data,
                                                     text.size);
    }
}

// Takes one line of shaderc's log, and puts the file's real name in it.
static const char *take_line(struct compilation *compilation, const char **log)
{
    const struct source_file *file = request_take_label(&compilation->request, log);
    size_t length = strcspn(*log, "\n");
    const char *line =
        arena_print(compilation->arena, "%s%.*s", file ? file->name : "", (int)length, *log);
    *log += length + ((*log)[length] == '\n');
    return line;
}

static void report(struct compilation *compilation, shaderc_compilation_result_t result,
                   struct error *error)
{
    const char *errors = "";
    const char *log = shaderc_result_get_error_message(result);
    while (*log && strlen(errors) < sizeof error->message) {
        const char *line = take_line(compilation, &log);
        if (strstr(line, ": warning: ")) {
            compilation_warn(compilation, line);
        } else if (*line && !strstr(line, "'' : compilation terminated")) {
            errors = arena_print(compilation->arena, "%s%s%s", errors, *errors ? "\n" : "", line);
        }
    }
    if (shaderc_result_get_compilation_status(result) != shaderc_compilation_status_success) {
        error_set(error, STATUS_BAD_SHADER, "%s", *errors ? errors : "the shader does not compile");
    }
}

enum status glsl_translate(struct compilation *compilation, struct text *spirv, struct error *error)
{
    struct text source;
    if (request_source_text(&compilation->request.files.items[0], &source, error)) {
        return error->status;
    }
    source = glsl_escape_formats(compilation->arena, source);
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compilation_result_t result = NULL;
    if (compiler && options) {
        configure(compilation, options);
        result =
            shaderc_compile_into_spv(compiler, source.data, source.size, shaderc_compute_shader,
                                     label_of(compilation, 0), "main", options);
    }
    if (!result) {
        error_no_memory(error);
        goto done;
    }
    report(compilation, result, error);
    if (!error->status) {
        *spirv = glsl_restore_formats(compilation->arena, result);
    }
done:
    shaderc_result_release(result);
    shaderc_compile_options_release(options);
    shaderc_compiler_release(compiler);
    return error->status;
}

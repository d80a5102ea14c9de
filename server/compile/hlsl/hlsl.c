// Takes one kernel of a file through the preprocessor, the rewrites and Slang.
#include "server/compile/hlsl/hlsl.h"

#include <stdlib.h>

#include "server/compile/hlsl/embedded.h"
#include "server/compile/hlsl/kernels.h"
#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/slang.h"
#include "server/compile/hlsl/syntax.h"

enum {
    // Slang runs again after truncations are made explicit, since one can hide another.
    MOST_ATTEMPTS = 16
};

// The fields of a line of Slang's log.
enum {
    LOG_CODE,
    LOG_SEVERITY,
    LOG_FILE,
    LOG_LINE,
    LOG_MESSAGE = 7,
    LOG_FIELDS
};

struct diagnostic {
    struct token *token; // NULL if the message has no position in the source
    const char *message;
};

typedef ARRAY(struct token *) token_index;
typedef ARRAY(struct diagnostic) diagnostic_list;

static string_list names_of(struct arena *arena, const hlsl_kernel_list *kernels)
{
    string_list names = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        *arena_push(arena, &names) = kernels->items[i].name->text;
    }
    return names;
}

enum status hlsl_list_kernels(struct compilation *compilation, string_list *names,
                              struct error *error)
{
    hlsl_kernel_list kernels = {0};
    kernels_find(&compilation->request, compilation->arena, &kernels, error);
    *names = names_of(compilation->arena, &kernels);
    return error->status;
}

static const struct hlsl_kernel *choose_kernel(struct compilation *compilation, struct error *error)
{
    hlsl_kernel_list kernels = {0};
    if (kernels_find(&compilation->request, compilation->arena, &kernels, error)) {
        return NULL;
    }
    string_list names = names_of(compilation->arena, &kernels);
    size_t chosen = 0;
    if (request_choose_kernel(&compilation->request, compilation->arena, &names, &chosen, error)) {
        error_within(error, "%s", compilation->request.files.items[0].name);
        return NULL;
    }
    return &kernels.items[chosen];
}

// The name in the definition of the kernel's function.
static struct token *find_function(struct token *tokens, const struct token *name,
                                   struct error *error)
{
    const struct token *plain = NULL;
    FOR_EACH_TOKEN (token, tokens) {
        struct token *function = kernels_function_of(token);
        if (function && token_is(function, name->text)) {
            return function;
        }
        if (token_is(token, name->text) && syntax_is_declared(token) &&
            token_is(token->next, "(")) {
            plain = token;
        }
    }
    if (plain) {
        token_error(plain, error, "kernel '%s' needs [numthreads(x, y, z)] before it", name->text);
    } else {
        token_error(name, error, "there is no function for kernel '%s'", name->text);
    }
    return NULL;
}

// Renames the kernel's function if it is overloaded, since Slang cannot choose among overloads.
static void name_entry(struct shader *shader, struct token *function)
{
    for (size_t i = 0; i < shader->functions.count; i++) {
        const struct token *other = shader->functions.items[i];
        if (other != function && token_is(other, function->text)) {
            function->text = arena_print(shader->arena, RENAMED "0%s", function->text);
        }
    }
    shader->entry = function->text;
}

// Each token gets a line of its own, so that the line of a message is the index of its token.
static struct text print(const struct shader *shader, token_index *index)
{
    size_t size = 1;
    FOR_EACH_TOKEN (token, shader->tokens) {
        *arena_push(shader->arena, index) = token;
        size += strlen(token->text) + 1;
    }
    char *text = arena_allocate(shader->arena, size, 1);
    char *at = text;
    FOR_EACH_TOKEN (token, shader->tokens) {
        at = stpcpy(stpcpy(at, token->text), "\n");
    }
    return (struct text){text, size - 1};
}

// Parses Slang's log. Each error's line is followed by a "span" line with a fuller message.
static diagnostic_list read_errors(struct arena *arena, const char *text, const token_index *index)
{
    diagnostic_list diagnostics = {0};
    bool wants_details = false;
    char *log = arena_print(arena, "%s", text);
    for (char *line; (line = strsep(&log, "\n"));) {
        const char *fields[LOG_FIELDS];
        for (size_t i = 0; i < LOG_FIELDS; i++) {
            fields[i] = line ? strsep(&line, "\t") : "";
        }
        if (wants_details && strcmp(fields[LOG_SEVERITY], "span") == 0 && *fields[LOG_MESSAGE]) {
            diagnostics.items[diagnostics.count - 1].message = fields[LOG_MESSAGE];
        }
        wants_details = strstr(fields[LOG_SEVERITY], "error") != NULL;
        if (wants_details) {
            size_t number = strtoul(fields[LOG_LINE], NULL, 10);
            bool is_ours = strcmp(fields[LOG_FILE], SLANG_SOURCE) == 0 && number && index->count;
            number = number < index->count ? number : index->count;
            *arena_push(arena, &diagnostics) =
                (struct diagnostic){is_ours ? index->items[number - 1] : NULL, fields[LOG_MESSAGE]};
        }
    }
    return diagnostics;
}

static enum status report(const struct shader *shader, const diagnostic_list *diagnostics,
                          const struct token *function, struct error *error)
{
    const char *lines = "";
    const struct token *previous = NULL;
    for (size_t i = 0; i < diagnostics->count && strlen(lines) < sizeof error->message; i++) {
        const struct token *token = diagnostics->items[i].token;
        // Report only the first error of a source line, since the rest mostly follow from it.
        if (previous &&
            (!token || (token->line == previous->line && token->file == previous->file))) {
            continue;
        }
        previous = token ? token : function;
        lines = arena_print(shader->arena, "%s%s%s:%u: error: %s", lines, *lines ? "\n" : "",
                            previous->file, previous->line,
                            rewrite_restore_names(shader->arena, diagnostics->items[i].message));
    }
    return error_set(error, STATUS_BAD_SHADER, "%s", lines);
}

static enum status compile(struct shader *shader, const struct token *function, struct text *spirv,
                           struct error *error)
{
    for (int attempt = 1;; attempt++) {
        token_index index = {0};
        struct slang_result result;
        struct slang_input input = {embedded_prelude, print(shader, &index), shader->entry,
                                    shader->has_struct_parameter && !shader->has_byte_buffer};
        if (slang_compile(shader->arena, &input, &result, error)) {
            return error->status;
        }
        *spirv = result.spirv;
        if (spirv->size) {
            return STATUS_OK;
        }
        diagnostic_list diagnostics = read_errors(shader->arena, result.log, &index);
        if (diagnostics.count == 0) {
            return token_error(function, error, "the kernel does not compile: %s", result.log);
        }
        bool changed = false;
        for (size_t i = 0; i < diagnostics.count && attempt < MOST_ATTEMPTS; i++) {
            const struct diagnostic *diagnostic = &diagnostics.items[i];
            bool is_new = diagnostic->token && diagnostic->token->attempt != attempt;
            if (is_new && rewrite_truncation(shader, diagnostic->token, diagnostic->message)) {
                diagnostic->token->attempt = attempt;
                changed = true;
            }
        }
        if (!changed) {
            return report(shader, &diagnostics, function, error);
        }
    }
}

enum status hlsl_translate(struct compilation *compilation, struct text *spirv, struct error *error)
{
    struct arena *arena = compilation->arena;
    const struct hlsl_kernel *kernel = choose_kernel(compilation, error);
    struct preprocessed source;
    if (!kernel || preprocess(&compilation->request, &kernel->definitions, arena, &source, error) ||
        syntax_check_brackets(source.tokens, arena, error)) {
        return error->status;
    }
    struct shader *shader = arena_allocate(arena, 1, sizeof *shader);
    *shader = (struct shader){compilation, arena, source.tokens, kernel->name->text};
    struct token *function = find_function(source.tokens, kernel->name, error);
    if (!function || rewrite_spellings(shader, error) || rewrite_declarations(shader, error) ||
        rewrite_constants(shader, error) || rewrite_bodies(shader, error)) {
        return error->status;
    }
    if (kernel->is_repeated) {
        shader_warn(shader, kernel->name, "several kernels have this name, and this one is used");
    }
    name_entry(shader, function);
    compilation->hlsl = shader;
    compilation->request.entry = text_of(""); // Slang's module has only this kernel
    return compile(shader, function, spirv, error);
}

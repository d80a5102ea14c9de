// Reads Unity's pragmas for kernels and keywords.
#include "server/compile/hlsl/preprocess/kernels.h"

#include <strings.h>

#include "server/compile/hlsl/preprocess/syntax.h"

enum {
    MOST_KERNELS = 1024
};

static bool is_requested(const struct request *request, const struct token *keyword)
{
    for (size_t i = 0; i < request->defines.size; i++) {
        if (text_is(request_text(&request->defines.ptr[i].key), keyword->text)) {
            return true;
        }
    }
    return false;
}

// The keyword of a set that is on by default, or NULL.
static const char *default_keyword(const struct request *request, const struct token *pragma)
{
    const struct token *kind = pragma->next;
    const struct token *first = kind->next;
    bool is_feature = token_in(kind, "shader_feature shader_feature_local");
    if ((!is_feature && !token_in(kind, "multi_compile multi_compile_local")) ||
        first->kind != TOKEN_WORD) {
        return NULL;
    }
    for (const struct token *keyword = first; keyword != pragma; keyword = keyword->next) {
        if (is_requested(request, keyword)) {
            return NULL;
        }
    }
    // To Unity, "shader_feature A" is short for "shader_feature _ A".
    bool is_none = !first->text[strspn(first->text, "_")];
    return is_none || (is_feature && first->next->kind != TOKEN_WORD) ? NULL : first->text;
}

// NULL if a kernel already has that name. The first one counts, as in Unity's FindKernel.
static struct hlsl_kernel *add_kernel(struct arena *arena, hlsl_kernel_list *kernels,
                                      const struct token *name, const definition_list *keywords)
{
    for (size_t i = 0; i < kernels->count; i++) {
        if (token_is(name, kernels->items[i].name->text)) {
            kernels->items[i].is_repeated = true;
            return NULL;
        }
    }
    struct hlsl_kernel *kernel = arena_push(arena, kernels);
    kernel->name = name;
    for (size_t i = 0; i < keywords->count; i++) {
        *arena_push(arena, &kernel->definitions) = keywords->items[i];
    }
    return kernel;
}

// After the kernel's name come NAME and NAME=VALUE, with spaces between them.
static void read_definitions(struct arena *arena, struct hlsl_kernel *kernel, struct error *error)
{
    for (const struct token *name = kernel->name->next; name->kind != TOKEN_END;) {
        const struct token *end = name->next;
        const char *value = "1";
        if (token_is(end, "=") && end->next->kind != TOKEN_END) {
            const struct token *first = end->next;
            end = first->next;
            while (end->kind != TOKEN_END && !end->follows_space && !token_is(end, ";")) {
                end = end->next;
            }
            value = token_join(arena, first, end);
        }
        if (name->kind == TOKEN_WORD) {
            *arena_push(arena, &kernel->definitions) =
                arena_print(arena, "%s %s", name->text, value);
        } else if (!token_in(name, "; ,")) {
            token_error(name, error, "#pragma kernel takes NAME or NAME=VALUE, not '%s'",
                        name->text);
        }
        name = end;
    }
}

// If `token` starts a numthreads attribute, the name of its function. Otherwise NULL.
static const struct token *function_after(const struct token *token)
{
    if (!token_is(token, "[") || strcasecmp(token->next->text, "numthreads") != 0 ||
        !token_is(token->next->next, "(")) {
        return NULL;
    }
    while (token->kind != TOKEN_END && !token_in(token, "( ;")) {
        token = token->closer ? token->closer->next : token->next;
    }
    return token_is(token, "(") && token->previous->kind == TOKEN_WORD ? token->previous : NULL;
}

static enum status find_functions(const struct request *request, struct arena *arena,
                                  const definition_list *keywords, hlsl_kernel_list *kernels,
                                  struct error *error)
{
    struct preprocessed source;
    if (preprocess(request, keywords, PASTE_AS_WRITTEN, arena, &source, error) ||
        syntax_pair_brackets(source.tokens, arena, error)) {
        return error->status;
    }
    FOR_EACH_TOKEN (token, source.tokens) {
        const struct token *name = function_after(token);
        if (name && kernels->count <= MOST_KERNELS) {
            add_kernel(arena, kernels, name, keywords);
        }
    }
    if (kernels->count == 0) {
        return error_set(error, STATUS_BAD_SHADER,
                         "%s:1: error: there is no kernel: no #pragma kernel, and no function with "
                         "[numthreads(x, y, z)]",
                         request->files.items[0].name);
    }
    return STATUS_OK;
}

enum status kernels_find(const struct request *request, struct arena *arena,
                         hlsl_kernel_list *kernels, struct error *error)
{
    definition_list keywords = {0};
    struct preprocessed source = preprocess_leniently(request, &keywords, arena);
    for (size_t i = 0; i < source.pragmas.count; i++) {
        const char *keyword = default_keyword(request, source.pragmas.items[i]);
        if (keyword) {
            *arena_push(arena, &keywords) = arena_print(arena, "%s 1", keyword);
        }
    }
    if (keywords.count) {
        source = preprocess_leniently(request, &keywords, arena);
    }
    for (size_t i = 0; i < source.pragmas.count && kernels->count <= MOST_KERNELS; i++) {
        const struct token *kind = source.pragmas.items[i]->next;
        if (!token_is(kind, "kernel")) {
            continue;
        }
        if (kind->next->kind != TOKEN_WORD) {
            return token_error(kind, error, "#pragma kernel needs a function's name");
        }
        struct hlsl_kernel *kernel = add_kernel(arena, kernels, kind->next, &keywords);
        if (kernel) {
            read_definitions(arena, kernel, error);
        }
    }
    if (kernels->count == 0) {
        find_functions(request, arena, &keywords, kernels, error);
    }
    if (kernels->count > MOST_KERNELS) {
        token_error(kernels->items[MOST_KERNELS].name, error, "a file may have %d kernels at most",
                    MOST_KERNELS);
    }
    return error->status;
}

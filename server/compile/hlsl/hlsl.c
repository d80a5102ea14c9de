// Takes one kernel of a file through the preprocessor and the parser.
#include "server/compile/hlsl/hlsl.h"

#include "server/compile/hlsl/parse/kernel.h"
#include "server/compile/hlsl/preprocess/kernels.h"
#include "server/compile/hlsl/preprocess/syntax.h"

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

struct attempt {
    struct preprocessed source;
    struct parsed_kernel parsed;
    struct error error;
};

static struct attempt *translate(struct compilation *compilation, const struct hlsl_kernel *kernel,
                                 enum pasting pasting)
{
    struct arena *arena = compilation->arena;
    struct attempt *attempt = arena_allocate(arena, 1, sizeof *attempt);
    struct error *error = &attempt->error;
    compilation->interface.warnings.count = 0;
    if (!preprocess(&compilation->request, &kernel->definitions, pasting, arena, &attempt->source,
                    error) &&
        !syntax_prepare(attempt->source.tokens, arena, error)) {
        kernel_compile(compilation, attempt->source.tokens, kernel->name, &attempt->parsed, error);
    }
    return attempt;
}

enum status hlsl_translate(struct compilation *compilation, struct error *error)
{
    const struct hlsl_kernel *kernel = choose_kernel(compilation, error);
    if (!kernel) {
        return error->status;
    }
    // A file may be written for either of Direct3D's compilers. If it fails by the rules of both,
    // its mistake is the one that comes later.
    const struct attempt *attempt = translate(compilation, kernel, PASTE_AS_WRITTEN);
    if (attempt->error.status && attempt->source.has_pasted_macro) {
        const struct attempt *second = translate(compilation, kernel, PASTE_EXPANDED);
        if (!second->error.status || second->parsed.progress > attempt->parsed.progress) {
            attempt = second;
        }
    }
    if (attempt->error.status) {
        return error_set(error, attempt->error.status, "%s", attempt->error.message);
    }
    if (kernel->is_repeated) {
        compilation_warn(
            compilation,
            arena_print(compilation->arena,
                        "%s:%u: warning: several kernels have this name, and this one is used",
                        kernel->name->file, kernel->name->line));
    }
    compilation->hlsl = &attempt->parsed;
    return STATUS_OK;
}

enum status hlsl_locate_error(const struct compilation *compilation, struct error *error)
{
    const struct token *function = compilation->hlsl->function;
    return error_within(error, "%s:%u", function->file, function->line);
}

static void add_if_unused(struct compilation *compilation, const char *name)
{
    struct interface *interface = &compilation->interface;
    bool is_known = string_list_has(&interface->unused, name);
    for (size_t i = 0; i < interface->resources.count; i++) {
        is_known |= string_list_has(&interface->resources.items[i].names, name);
    }
    for (size_t i = 0; i < interface->parameters.count; i++) {
        const string_list *names = &interface->parameters.items[i].names;
        const char *rest = after_prefix(names->items[0], name);
        is_known |= string_list_has(names, name) || (rest && strchr(".[", *rest));
    }
    if (!is_known) {
        *arena_push(compilation->arena, &interface->unused) = name;
    }
}

enum status pass_describe_hlsl(struct compilation *compilation, struct error *error)
{
    (void)error;
    for (size_t i = 0; compilation->hlsl && i < compilation->hlsl->client_names.count; i++) {
        add_if_unused(compilation, compilation->hlsl->client_names.items[i]);
    }
    return STATUS_OK;
}

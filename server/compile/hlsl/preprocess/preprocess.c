// Carries out the preprocessor's directives.
#include "server/compile/hlsl/preprocess/preprocess.h"

#include <strings.h>

#include "server/compile/hlsl/preprocess/embedded.h"

struct preprocessor {
    const struct request *request;
    struct macros macros;
    struct preprocessed result;
    struct token *pending; // tokens whose macros are not expanded yet
    bool *is_once;         // for each of the request's files: it has said #pragma once
    bool is_lenient;
    bool is_over_limit; // includes have passed a limit, and a lenient run must follow no more
    int depth;
};

struct branch {
    const struct token *directive;
    bool is_active, was_taken, has_else; // after was_taken, no later arm can be active
};

struct open_file {
    const struct source_file *source; // NULL for an embedded header
    ARRAY(struct branch) branches;
};

static void read_file(struct preprocessor *preprocessor, const struct source_file *source,
                      bool is_embedded, struct error *error);

// Expands the pending tokens. This is put off until a macro is defined or undefined, so that a
// macro's arguments may have an #if among them.
static void flush(struct preprocessor *preprocessor, struct error *error)
{
    macro_expand(&preprocessor->macros, preprocessor->pending, error);
    token_move_all(preprocessor->pending, preprocessor->result.tokens);
}

static bool is_active(const struct open_file *file)
{
    return file->branches.count == 0 || file->branches.items[file->branches.count - 1].is_active;
}

static bool evaluate_branch(struct preprocessor *preprocessor, const struct token *directive,
                            struct token *line, struct error *error)
{
    if (token_in(directive, "if elif")) {
        return condition_evaluate(&preprocessor->macros, directive, line, error);
    }
    if (token_is(directive, "else")) {
        return true;
    }
    if (line->next->kind != TOKEN_WORD) {
        token_error(directive, error, "#%s needs a macro's name", directive->text);
    }
    return macro_is_defined(&preprocessor->macros, line->next->text) ==
           token_is(directive, "ifdef");
}

static void follow_branch(struct preprocessor *preprocessor, struct open_file *file,
                          const struct token *directive, struct token *line, struct error *error)
{
    if (token_in(directive, "if ifdef ifndef")) {
        struct branch branch = {directive, .was_taken = !is_active(file)};
        *arena_push(preprocessor->macros.arena, &file->branches) = branch;
    }
    struct branch *branch =
        file->branches.count ? &file->branches.items[file->branches.count - 1] : NULL;
    if (branch && token_is(directive, "endif")) {
        file->branches.count--;
    } else if (!branch || branch->has_else) {
        token_error(directive, error, "this #%s belongs to no #if", directive->text);
    } else {
        branch->is_active =
            !branch->was_taken && evaluate_branch(preprocessor, directive, line, error);
        branch->was_taken |= branch->is_active;
        branch->has_else = token_is(directive, "else");
    }
}

static const struct source_file *find_embedded_header(const char *path)
{
    for (size_t i = 0; i < EMBEDDED_HEADERS; i++) {
        if (strcasecmp(path, embedded_headers[i].name) == 0) {
            return &embedded_headers[i];
        }
    }
    return NULL;
}

static void include(struct preprocessor *preprocessor, const struct open_file *file,
                    const struct token *directive, struct token *line, struct error *error)
{
    struct arena *arena = preprocessor->macros.arena;
    const char *path = NULL;
    if (line->next->kind == TOKEN_STRING) {
        path = arena_print(arena, "%.*s", (int)strlen(line->next->text) - 2, line->next->text + 1);
    } else if (token_is(line->next, "<") && token_is(line->previous, ">")) {
        path = token_join(arena, line->next->next, line->previous);
    } else {
        token_error(directive, error, "#include needs a path in quotes");
        return;
    }
    const struct source_file *source =
        file->source ? request_include(preprocessor->request, file->source, path) : NULL;
    const struct source_file *header = source ? NULL : find_embedded_header(path);
    if (!source && !header) {
        token_error(directive, error, "cannot find '%s': name its folder with -I", path);
    } else if (preprocessor->is_over_limit || preprocessor->depth > REQUEST_DEEPEST_INCLUDE ||
               preprocessor->macros.tokens_made > MACRO_MOST_TOKENS) {
        preprocessor->is_over_limit = true;
        token_error(directive, error,
                    "includes nest over %d deep, or grow past %d tokens: does '%s' include itself?",
                    REQUEST_DEEPEST_INCLUDE, MACRO_MOST_TOKENS, path);
    } else if (!source || !preprocessor->is_once[source - preprocessor->request->files.items]) {
        read_file(preprocessor, source ? source : header, !source, error);
    }
}

static void run_directive(struct preprocessor *preprocessor, struct open_file *file,
                          const struct token *directive, struct token *line, struct error *error)
{
    struct arena *arena = preprocessor->macros.arena;
    if (token_in(directive, "if ifdef ifndef elif else endif")) {
        follow_branch(preprocessor, file, directive, line, error);
    } else if (!is_active(file) || token_in(directive, "line warning")) {
        return;
    } else if (token_in(directive, "define undef")) {
        flush(preprocessor, error);
        if (line->next->kind != TOKEN_WORD) {
            token_error(directive, error, "#%s needs a macro's name", directive->text);
        } else if (token_is(directive, "define")) {
            macro_define(&preprocessor->macros, line, error);
        } else {
            macro_undefine(&preprocessor->macros, line->next->text);
        }
    } else if (token_in(directive, "include include_with_pragmas")) {
        include(preprocessor, file, directive, line, error);
    } else if (token_is(directive, "pragma") && token_is(line->next, "once") && file->source) {
        preprocessor->is_once[file->source - preprocessor->request->files.items] = true;
    } else if (token_is(directive, "pragma") && token_is(line->next, "pack_matrix")) {
        // This pragma applies to the code after it, so it leaves a mark among the tokens.
        const struct token *order = line->next->next->next;
        if (token_in(order, "row_major column_major")) {
            token_copy(arena, preprocessor->pending, line->next)->matrix_order =
                token_is(order, "row_major") ? ORDER_ROWS : ORDER_COLUMNS;
        }
    } else if (token_is(directive, "pragma")) {
        *arena_push(arena, &preprocessor->result.pragmas) = line;
    } else if (token_is(directive, "error")) {
        token_error(directive, error, "#error %s", token_join(arena, line->next, line));
    } else {
        token_error(directive, error, "there is no directive #%s", directive->text);
    }
}

static void read_line(struct preprocessor *preprocessor, struct open_file *file,
                      struct token *tokens, struct error *error)
{
    struct span span = {tokens->next, tokens->next};
    while (span.last->next != tokens && !span.last->next->starts_line) {
        span.last = span.last->next;
        preprocessor->macros.tokens_made++;
    }
    preprocessor->macros.tokens_made++;
    if (token_is(span.last, "/*")) {
        token_error(span.last, error, "this comment never ends");
    }
    if (!token_is(span.first, "#") && is_active(file)) {
        token_move(span, preprocessor->pending);
    } else if (!token_is(span.first, "#") || span.first == span.last) {
        token_remove(span);
    } else {
        struct token *line = token_list(preprocessor->macros.arena);
        struct token *directive = span.first->next;
        token_move(span, line);
        token_remove((struct span){span.first, directive});
        run_directive(preprocessor, file, directive, line, error);
    }
}

static void read_file(struct preprocessor *preprocessor, const struct source_file *source,
                      bool is_embedded, struct error *error)
{
    struct open_file file = {is_embedded ? NULL : source};
    struct text text;
    if (request_source_text(source, &text, error)) {
        return;
    }
    struct token *tokens = token_scan(preprocessor->macros.arena, source->name, text);
    preprocessor->depth++;
    while (tokens->next != tokens && !error->status) {
        read_line(preprocessor, &file, tokens, error);
        if (preprocessor->is_lenient && preprocessor->macros.tokens_made <= MACRO_MOST_TOKENS) {
            error->status = STATUS_OK;
        }
    }
    preprocessor->depth--;
    if (file.branches.count) {
        token_error(file.branches.items[file.branches.count - 1].directive, error,
                    "this #if has no #endif");
    }
}

static void define(struct preprocessor *preprocessor, const char *definition, struct error *error)
{
    struct macros *macros = &preprocessor->macros;
    macro_define(macros, token_scan(macros->arena, "a definition", text_of(definition)), error);
}

static struct preprocessed run(const struct request *request, const definition_list *definitions,
                               enum pasting pasting, struct arena *arena, bool is_lenient,
                               struct error *error)
{
    struct preprocessor preprocessor = {
        .request = request,
        .macros = {arena, .pasting = pasting},
        .result.tokens = token_list(arena),
        .pending = token_list(arena),
        .is_once = arena_allocate(arena, request->files.count, sizeof(bool)),
        .is_lenient = is_lenient,
    };
    read_file(&preprocessor, &embedded_headers[0], true, error);
    for (size_t i = 0; i < definitions->count; i++) {
        define(&preprocessor, definitions->items[i], error);
    }
    for (size_t i = 0; i < request->defines.size; i++) {
        struct text name = request_text(&request->defines.ptr[i].key);
        struct text text = request_text(&request->defines.ptr[i].val);
        define(
            &preprocessor,
            arena_print(arena, "%.*s %.*s", (int)name.size, name.data, (int)text.size, text.data),
            error);
    }
    read_file(&preprocessor, &request->files.items[0], false, error);
    flush(&preprocessor, error);
    preprocessor.result.has_pasted_macro = preprocessor.macros.has_pasted_macro;
    return preprocessor.result;
}

enum status preprocess(const struct request *request, const definition_list *definitions,
                       enum pasting pasting, struct arena *arena, struct preprocessed *result,
                       struct error *error)
{
    *result = run(request, definitions, pasting, arena, false, error);
    return error->status;
}

struct preprocessed preprocess_leniently(const struct request *request,
                                         const definition_list *definitions, struct arena *arena)
{
    return run(request, definitions, PASTE_AS_WRITTEN, arena, true, &(struct error){0});
}

// Defines and expands macros, by the rules of C.
#include "server/compile/hlsl/preprocess/macro.h"

enum {
    DEEPEST_ARGUMENT = 200
};

struct macro {
    struct macro *next; // in its bucket
    const char *name;
    bool takes_arguments, is_variadic;
    ARRAY(const char *) parameters;
    struct token *body;
};

// The chain of macros whose expansion made a token. The token cannot expand any of them again.
struct expansion {
    const struct macro *macro;
    const struct expansion *outer;
};

typedef ARRAY(struct token *) argument_list;

static struct macro **find(struct macros *macros, const char *name)
{
    size_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = hash * 31 + (unsigned char)*at;
    }
    struct macro **link = &macros->buckets[hash % MACRO_BUCKETS];
    while (*link && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    return link;
}

void macro_undefine(struct macros *macros, const char *name)
{
    struct macro **link = find(macros, name);
    if (*link) {
        *link = (*link)->next;
    }
}

bool macro_is_defined(struct macros *macros, const char *name)
{
    return *find(macros, name) != NULL;
}

enum status macro_define(struct macros *macros, struct token *line, struct error *error)
{
    struct token *name = line->next;
    struct token *last = name;
    struct macro *macro = arena_allocate(macros->arena, 1, sizeof *macro);
    *macro = (struct macro){.name = name->text, .body = line};
    macro->takes_arguments = token_is(name->next, "(") && !name->next->follows_space;
    if (macro->takes_arguments) {
        for (last = name->next->next; !token_is(last, ")"); last = last->next) {
            if (macro->is_variadic || (last->kind != TOKEN_WORD && !token_in(last, ", ..."))) {
                return token_error(name, error,
                                   "the parameters of macro '%s' are not a list of names",
                                   name->text);
            }
            macro->is_variadic = token_is(last, "...");
            if (!token_is(last, ",")) {
                *arena_push(macros->arena, &macro->parameters) =
                    macro->is_variadic ? "__VA_ARGS__" : last->text;
            }
        }
    }
    token_remove((struct span){name, last});
    macro_undefine(macros, macro->name);
    *find(macros, macro->name) = macro;
    return STATUS_OK;
}

// Moves each argument into a list of its own, and removes the brackets.
static enum status take_arguments(struct macros *macros, const struct macro *macro,
                                  struct token *name, argument_list *arguments, struct error *error)
{
    token_remove((struct span){name->next, name->next});
    *arena_push(macros->arena, arguments) = token_list(macros->arena);
    for (int depth = 0; depth || !token_is(name->next, ")");) {
        struct token *token = name->next;
        if (token->kind == TOKEN_END) {
            return token_error(name, error, "the call of macro '%s' has no ')'", name->text);
        }
        depth += token_is(token, "(") - token_is(token, ")");
        bool is_rest = macro->is_variadic && arguments->count == macro->parameters.count;
        if (depth == 0 && token_is(token, ",") && !is_rest) {
            token_remove((struct span){token, token});
            *arena_push(macros->arena, arguments) = token_list(macros->arena);
        } else {
            token_move((struct span){token, token}, arguments->items[arguments->count - 1]);
        }
    }
    token_remove((struct span){name->next, name->next});

    if (macro->is_variadic && arguments->count + 1 == macro->parameters.count) {
        *arena_push(macros->arena, arguments) = token_list(macros->arena);
    }
    bool is_empty = arguments->count == 1 && arguments->items[0]->next->kind == TOKEN_END;
    if (arguments->count != macro->parameters.count && (macro->parameters.count || !is_empty)) {
        return token_error(name, error, "macro '%s' takes %zu arguments, not %zu", name->text,
                           macro->parameters.count, arguments->count);
    }
    return STATUS_OK;
}

static struct token *argument_for(const struct macro *macro, const argument_list *arguments,
                                  const struct token *token)
{
    for (size_t i = 0; i < macro->parameters.count && i < arguments->count; i++) {
        if (token_is(token, macro->parameters.items[i])) {
            return arguments->items[i];
        }
    }
    return NULL;
}

static enum status expand(struct macros *macros, struct token *list, int depth,
                          struct error *error);

// What one item of a macro's body stands for, as a new list. `*item` moves to its last token.
static struct token *substitute(struct macros *macros, const struct macro *macro,
                                const argument_list *arguments, struct token **item, int depth,
                                struct error *error)
{
    struct arena *arena = macros->arena;
    struct token *token = *item;
    struct token *quoted =
        token_is(token, "#") ? argument_for(macro, arguments, token->next) : NULL;
    struct token *argument = argument_for(macro, arguments, token);
    struct token *list = token_list(arena);
    if (argument) {
        bool is_pasted = token_is(token->previous, "##") || token_is(token->next, "##");
        FOR_EACH_TOKEN (part, argument) {
            macros->has_pasted_macro |= is_pasted && macro_is_defined(macros, part->text);
            token_copy(arena, list, part);
            macros->tokens_made++;
        }
        if (!is_pasted || macros->pasting == PASTE_EXPANDED) {
            expand(macros, list, depth + 1, error);
        }
        return list;
    }
    struct token *copy = token_copy(arena, list, token);
    macros->tokens_made++;
    if (quoted) {
        copy->kind = TOKEN_STRING;
        copy->text = arena_print(arena, "\"%s\"", token_join(arena, quoted->next, quoted));
        *item = token->next;
    }
    return list;
}

// Joins the last token of `left` to the first of `right`.
static void paste(struct macros *macros, struct token *left, struct token *right)
{
    struct token *last = left->previous;
    const char *joined = arena_print(macros->arena, "%s%s", last->text, right->next->text);
    macros->tokens_made += strlen(joined);
    token_insert_before(macros->arena, left, joined);
    token_remove((struct span){last, last});
    token_remove((struct span){right->next, right->next});
}

// Puts the macro's body in place of `name`.
static enum status replace(struct macros *macros, const struct macro *macro, struct token *name,
                           int depth, struct error *error)
{
    argument_list arguments = {0};
    if (macro->takes_arguments && take_arguments(macros, macro, name, &arguments, error)) {
        return error->status;
    }
    struct token *result = token_list(macros->arena);
    bool has_left = false; // an empty argument leaves ## nothing to join
    for (struct token *item = macro->body->next; item->kind && !error->status; item = item->next) {
        if (token_is(item, "##")) {
            continue;
        }
        bool is_pasted = token_is(item->previous, "##");
        struct token *piece = substitute(macros, macro, &arguments, &item, depth, error);
        bool is_empty = piece->next == piece;
        if (is_pasted && has_left && !is_empty) {
            paste(macros, result, piece);
        }
        has_left = !is_empty || (is_pasted && has_left);
        token_move_all(piece, result);
    }
    struct expansion *expansion = arena_allocate(macros->arena, 1, sizeof *expansion);
    *expansion = (struct expansion){macro, name->expansion};
    FOR_EACH_TOKEN (token, result) {
        token->file = name->file;
        token->line = name->line;
        token->expansion = expansion;
    }
    token_move_all(result, name);
    token_remove((struct span){name, name});
    return error->status;
}

static const struct macro *called_by(struct macros *macros, struct token *token)
{
    const struct macro *macro =
        token->kind == TOKEN_WORD && !token->never_expands ? *find(macros, token->text) : NULL;
    for (const struct expansion *outer = token->expansion; macro && outer; outer = outer->outer) {
        if (outer->macro == macro) {
            token->never_expands = true;
            return NULL;
        }
    }
    return macro && (!macro->takes_arguments || token_is(token->next, "(")) ? macro : NULL;
}

static enum status expand(struct macros *macros, struct token *list, int depth, struct error *error)
{
    for (struct token *done = list; done->next != list && !error->status;) {
        struct token *token = done->next;
        const struct macro *macro = called_by(macros, token);
        if (macro && (depth > DEEPEST_ARGUMENT || macros->tokens_made > MACRO_MOST_TOKENS)) {
            token_error(token, error, "macros nest over %d deep, or grow past %d tokens",
                        DEEPEST_ARGUMENT, MACRO_MOST_TOKENS);
        } else if (macro) {
            replace(macros, macro, token, depth, error);
        } else {
            if (token_is(token, "__LINE__")) {
                token->kind = TOKEN_NUMBER;
                token->text = arena_print(macros->arena, "%u", token->line);
            }
            done = token;
        }
    }
    return error->status;
}

enum status macro_expand(struct macros *macros, struct token *list, struct error *error)
{
    return expand(macros, list, 0, error);
}

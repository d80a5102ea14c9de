// Reads tokens, and keeps the names that are in scope.
#include "server/compile/hlsl/parse/parser.h"

#include "server/compile/hlsl/preprocess/embedded.h"

enum {
    DEEPEST_NESTING = 800 // of statements, expressions and calls together, within the stack's room
};

const struct token *parser_take(struct parser *parser)
{
    const struct token *token = parser->token;
    if (token->kind == TOKEN_END) {
        builder_fail(parser->ir, "the file ends too soon");
    }
    builder_spend(parser->ir, 1);
    parser->token = token->next;
    if (!parser->is_in_formula) {
        parser->ir->at = token;
    }
    return token;
}

bool parser_sees(const struct parser *parser, const char *text)
{
    return token_is(parser->token, text);
}

bool parser_accept(struct parser *parser, const char *text)
{
    return parser_sees(parser, text) && parser_take(parser);
}

void parser_unexpected(struct parser *parser, const char *wanted)
{
    if (parser->token->kind == TOKEN_END) {
        builder_fail(parser->ir, "expected %s before the end of the file", wanted);
    }
    // What lacks its semicolon is the line before.
    if (strcmp(wanted, "';'") != 0) {
        parser_take(parser);
        parser->token = parser->token->previous;
    }
    builder_fail(parser->ir, "expected %s before '%.40s'", wanted, parser->token->text);
}

void parser_expect(struct parser *parser, const char *text)
{
    if (!parser_accept(parser, text)) {
        parser_unexpected(parser, arena_print(parser->arena, "'%s'", text));
    }
}

const struct token *parser_word(struct parser *parser)
{
    if (parser->token->kind != TOKEN_WORD) {
        parser_unexpected(parser, "a name");
    }
    return parser_take(parser);
}

void parser_skip(struct parser *parser)
{
    const struct token *token = parser_take(parser);
    if (token->closer) {
        parser->token = token->closer->next;
    }
}

void parser_descend(struct parser *parser)
{
    if (++parser->depth > DEEPEST_NESTING) {
        builder_fail(parser->ir, "statements, expressions and calls nest over %d deep",
                     DEEPEST_NESTING);
    }
}

struct scope *scope_open(struct parser *parser)
{
    struct scope *scope = arena_allocate(parser->arena, 1, sizeof *scope);
    scope->outer = parser->scope;
    parser->scope = scope;
    return scope;
}

void scope_close(struct parser *parser)
{
    parser->scope = parser->scope->outer;
}

static size_t bucket_of(const struct scope *scope, const char *name)
{
    size_t hash = (uintptr_t)scope / sizeof *scope;
    for (const char *at = name; *at; at++) {
        hash = hash * 31 + (unsigned char)*at;
    }
    return hash % PARSER_BUCKETS;
}

struct symbol *scope_find(const struct parser *parser, const struct scope *scope, const char *name,
                          unsigned kinds, const struct symbol *newer)
{
    struct symbol *symbol = newer ? newer->next : parser->symbols[bucket_of(scope, name)];
    while (symbol &&
           (symbol->scope != scope || !(symbol->kind & kinds) || strcmp(symbol->name, name) != 0)) {
        symbol = symbol->next;
    }
    return symbol;
}

struct symbol *scope_add(struct parser *parser, const char *name, enum symbol_kind kind)
{
    unsigned variables = SYMBOL_VALUE | SYMBOL_MEMBER;
    const struct symbol *old = scope_find(parser, parser->scope, name, variables, NULL);
    if (old && kind & variables && !old->may_be_redeclared) {
        builder_fail(parser->ir, "'%s' is declared twice", name);
    }
    builder_spend(parser->ir, 8);
    struct symbol **bucket = &parser->symbols[bucket_of(parser->scope, name)];
    struct symbol *symbol = arena_allocate(parser->arena, 1, sizeof *symbol);
    *symbol = (struct symbol){name, kind, parser->scope, *bucket};
    symbol->may_be_redeclared = embedded_is_named(parser->ir->at->file);
    *bucket = symbol;
    return symbol;
}

void scope_use(struct parser *parser, const struct scope *used)
{
    builder_spend(parser->ir, PARSER_BUCKETS);
    for (size_t i = 0; i < PARSER_BUCKETS && used != parser->scope; i++) {
        for (const struct symbol *symbol = parser->symbols[i]; symbol; symbol = symbol->next) {
            const struct symbol *old =
                symbol->scope == used
                    ? scope_find(parser, parser->scope, symbol->name, symbol->kind, NULL)
                    : symbol;
            if (symbol->scope != used || (old && old->function == symbol->function)) {
                continue;
            }
            struct symbol *copy = scope_add(parser, symbol->name, symbol->kind);
            struct symbol *next = copy->next;
            *copy = *symbol;
            copy->scope = parser->scope;
            copy->next = next;
        }
    }
}

struct symbol *scope_lookup(const struct parser *parser, struct name name, unsigned kinds)
{
    for (const struct scope *outer = name.scope; outer; outer = outer->outer) {
        for (const struct scope *scope = outer; scope; scope = scope->inherited) {
            struct symbol *symbol = scope_find(parser, scope, name.token->text, kinds, NULL);
            if (symbol) {
                return symbol;
            }
        }
        if (name.is_qualified) {
            break;
        }
    }
    return NULL;
}

struct name parse_name(struct parser *parser)
{
    bool is_global = parser_accept(parser, "::");
    struct name name = {parser_word(parser), is_global ? &parser->global : parser->scope,
                        is_global};
    while (parser_accept(parser, "::")) {
        const struct symbol *outer = scope_lookup(parser, name, SYMBOL_NAMESPACE | SYMBOL_TYPE);
        if (!outer || !outer->inner) {
            builder_fail(parser->ir, "'%s' is not a namespace or a struct", name.token->text);
        }
        name = (struct name){parser_word(parser), outer->inner, true};
    }
    return name;
}

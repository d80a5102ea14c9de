// Knows the operators' precedence, pairs brackets, and makes tokens ready for the parser.
#include "server/compile/hlsl/preprocess/syntax.h"

#include <ctype.h>

#define OPENERS "( [ {"
#define CLOSERS ") ] }"

enum {
    DEEPEST_BRACKET = 256
};

int syntax_precedence(const struct token *op)
{
    static const char *const levels[PRECEDENCE_UNARY] = {
        "",      "= += -= *= /= %= &= |= ^= <<= >>=",
        "?",     "||",
        "&&",    "|",
        "^",     "&",
        "== !=", "< > <= >=",
        "<< >>", "+ -",
        "* / %",
    };
    bool may_be_operator = op->kind == TOKEN_PUNCTUATOR && !strchr(";,)]:", op->text[0]);
    for (int level = 1; may_be_operator && level < PRECEDENCE_UNARY; level++) {
        if (token_in(op, levels[level])) {
            return level;
        }
    }
    return PRECEDENCE_NONE;
}

static int depth_change(const struct token *token)
{
    char first = token->text[0];
    return (first == '(' || first == '[' || first == '{') -
           (first == ')' || first == ']' || first == '}');
}

enum status syntax_pair_brackets(struct token *list, struct arena *arena, struct error *error)
{
    ARRAY(struct token *) open = {0};
    FOR_EACH_TOKEN (token, list) {
        if (depth_change(token) > 0) {
            if (open.count == DEEPEST_BRACKET) {
                return token_error(token, error, "brackets nest over %d deep", DEEPEST_BRACKET);
            }
            *arena_push(arena, &open) = token;
        } else if (depth_change(token) < 0) {
            char wanted = OPENERS[strcspn(CLOSERS, token->text)];
            const struct token *opener = open.count ? open.items[--open.count] : NULL;
            if (!opener || (opener->text[0] == '{' && wanted != '{')) {
                return token_error(token, error, "this '%s' closes no '%c'", token->text, wanted);
            }
            if (opener->text[0] != wanted) {
                return token_error(opener, error, "this '%s' is never closed", opener->text);
            }
            open.items[open.count]->closer = token;
        }
    }
    if (open.count) {
        const struct token *last = open.items[open.count - 1];
        return token_error(last, error, "this '%s' is never closed", last->text);
    }
    return STATUS_OK;
}

enum status syntax_prepare(struct token *list, struct arena *arena, struct error *error)
{
    enum matrix_order order = ORDER_DEFAULT;
    FOR_EACH_TOKEN (token, list) {
        unsigned char first = (unsigned char)token->text[0];
        if (token->kind == TOKEN_PUNCTUATOR && !isgraph(first)) {
            return token_error(token, error,
                               "byte 0x%02x is not ASCII text, and is outside a comment", first);
        }
        if (token->kind == TOKEN_PUNCTUATOR && strchr("#\\\"'$`@", first)) {
            return token_error(token, error, "stray %s", token->text);
        }
        if (token->matrix_order) {
            order = token->matrix_order;
            token_remove((struct span){token, token});
        }
        token->matrix_order = order;
    }
    return syntax_pair_brackets(list, arena, error);
}

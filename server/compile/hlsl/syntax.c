// As much of HLSL's grammar as the rewrites need.
#include "server/compile/hlsl/syntax.h"

#define OPENERS "( [ {"
#define CLOSERS ") ] }"
#define BEFORE_EXPRESSION "return else do case"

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
    for (int level = 1; op->kind == TOKEN_PUNCTUATOR && level < PRECEDENCE_UNARY; level++) {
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

enum status syntax_check_brackets(struct token *list, struct arena *arena, struct error *error)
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
            if (open.count == 0 || open.items[--open.count]->text[0] != wanted) {
                return token_error(token, error, "this '%s' closes no '%c'", token->text, wanted);
            }
        }
    }
    if (open.count) {
        const struct token *last = open.items[open.count - 1];
        return token_error(last, error, "this '%s' is never closed", last->text);
    }
    return STATUS_OK;
}

struct token *syntax_matching(struct token *token)
{
    int depth = depth_change(token);
    while (depth && token->kind != TOKEN_END) {
        token = depth > 0 ? token->next : token->previous;
        depth += depth_change(token);
    }
    return token;
}

struct token *syntax_find(struct token *token, const char *stops)
{
    while (token->kind != TOKEN_END && depth_change(token) >= 0 && !token_in(token, stops)) {
        token = syntax_matching(token)->next;
    }
    return token;
}

struct token *syntax_parameters(struct token *token)
{
    struct token *close = token->previous;
    if (!token_is(close, ")")) {
        close = close->previous->previous; // past a semantic, such as ": SV_Target"
    }
    return token_is(token, "{") && token_is(close, ")") ? syntax_matching(close) : NULL;
}

const char *syntax_shape(const struct token *token)
{
    static const char *const scalars[] = {
        "float", "int",       "uint",       "bool",       "double",   "half",     "fixed",
        "dword", "min16uint", "min16float", "min10float", "min16int", "min12int",
    };
    for (size_t i = 0; token->kind == TOKEN_WORD && i < COUNT_OF(scalars); i++) {
        const char *shape = after_prefix(token->text, scalars[i]);
        if (!shape) {
            continue;
        }
        const char *last = strspn(shape, "1234") == 1 && shape[1] == 'x' ? shape + 2 : shape;
        if (!*shape || (strspn(last, "1234") == 1 && !last[1])) {
            return shape;
        }
    }
    return NULL;
}

// Whether it is the ')' that ends the head of a statement, or the ']' of an attribute.
static bool ends_head(struct token *token)
{
    if (token_is(token, "]")) {
        return token_in(syntax_matching(token)->previous, "; { } else");
    }
    return token_is(token, ")") &&
           token_in(syntax_matching(token)->previous, "if for while switch");
}

bool syntax_is_cast(struct token *token)
{
    struct token *close = token->next->next;
    if (!token_is(token, "(") || token->next->kind != TOKEN_WORD || !token_is(close, ")") ||
        (token->previous->kind == TOKEN_WORD && !token_in(token->previous, BEFORE_EXPRESSION))) {
        return false;
    }
    return syntax_shape(token->next) || close->next->kind == TOKEN_WORD ||
           close->next->kind == TOKEN_NUMBER || token_is(close->next, "(");
}

static bool ends_operand(struct token *token)
{
    if (token_is(token, ")")) {
        return !syntax_is_cast(token->previous->previous) && !ends_head(token);
    }
    if (token->kind == TOKEN_PUNCTUATOR) {
        return token_in(token, "] ++ --");
    }
    return token->kind != TOKEN_END && !token_in(token, BEFORE_EXPRESSION);
}

// Whether it is a bracket of a method's type argument, as in Load<uint>(0).
static bool is_type_bracket(const struct token *token)
{
    return (token_is(token, "<") && token_in(token->previous, "Load Store")) ||
           (token_is(token, ">") && token_in(token->previous->previous->previous, "Load Store"));
}

int syntax_infix_precedence(struct token *token)
{
    int precedence = syntax_precedence(token);
    return precedence && ends_operand(token->previous) && !is_type_bracket(token) ? precedence
                                                                                  : PRECEDENCE_NONE;
}

struct token *syntax_start(struct token *token, int precedence)
{
    for (;;) {
        token = depth_change(token) < 0 ? syntax_matching(token) : token;
        struct token *before = token->previous;
        int own = syntax_infix_precedence(before);
        if (before->kind == TOKEN_END || token_in(before, OPENERS " } ; , : " BEFORE_EXPRESSION) ||
            ends_head(before) || (own && own < precedence)) {
            return token;
        }
        token = before;
    }
}

struct token *syntax_end(struct token *token, int precedence)
{
    for (int questions = 0;;) {
        token = depth_change(token) > 0 ? syntax_matching(token) : token;
        struct token *after = token->next;
        int own = syntax_infix_precedence(after);
        if (after->kind == TOKEN_END || token_in(after, CLOSERS " ; ,") ||
            (!questions && (token_is(after, ":") || (own && own <= precedence)))) {
            return token;
        }
        questions += token_is(after, "?") - token_is(after, ":");
        token = after;
    }
}

struct span syntax_left_operand(struct token *op)
{
    int precedence = syntax_precedence(op);
    precedence += precedence <= PRECEDENCE_TERNARY; // these group from the right
    return (struct span){syntax_start(op->previous, precedence), op->previous};
}

struct span syntax_right_operand(struct token *op)
{
    int precedence = syntax_precedence(op);
    return (struct span){
        op->next, syntax_end(op, precedence <= PRECEDENCE_TERNARY ? PRECEDENCE_NONE : precedence)};
}

struct token *syntax_colon(struct token *question)
{
    struct token *colon = syntax_end(question, PRECEDENCE_NONE)->next;
    return token_is(colon, ":") ? colon : NULL;
}

bool syntax_is_declared(const struct token *token)
{
    const struct token *before = token->previous;
    return token->kind == TOKEN_WORD && before->kind == TOKEN_WORD &&
           !token_in(before, BEFORE_EXPRESSION);
}

bool syntax_is_assigned(struct token *token)
{
    if (token->kind != TOKEN_WORD || token_is(token->previous, ".") || syntax_is_declared(token)) {
        return false;
    }
    struct token *after = token->next;
    while (token_in(after, ". [")) {
        after = token_is(after, ".") ? after->next->next : syntax_matching(after)->next;
    }
    return token_in(token->previous, "++ --") || token_in(after, "++ --") ||
           syntax_precedence(after) == PRECEDENCE_ASSIGN;
}

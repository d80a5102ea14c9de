// Evaluates the integer expressions of #if and #elif.
#include <stdlib.h>

#include "server/compile/hlsl/preprocess/macro.h"
#include "server/compile/hlsl/preprocess/syntax.h"

enum {
    DEEPEST_CONDITION = 256
};

struct reader {
    struct token *token;
    int depth;
    bool failed;
};

static bool accept_token(struct reader *reader, const char *op)
{
    bool found = token_is(reader->token, op);
    reader->token = found ? reader->token->next : reader->token;
    return found;
}

// Wraps where C would overflow, and gives 0 for a division by zero, which && may well be guarding.
static int64_t apply(const char *op, int64_t a, int64_t b)
{
    bool is_doubled = op[1] == op[0];
    bool or_equal = op[1] == '=' && a == b;
    switch (op[0]) {
    case '+':
        return (int64_t)((uint64_t)a + (uint64_t)b);
    case '-':
        return (int64_t)((uint64_t)a - (uint64_t)b);
    case '*':
        return (int64_t)((uint64_t)a * (uint64_t)b);
    case '/':
        return b == -1 ? apply("-", 0, a) : b ? a / b : 0;
    case '%':
        return b == -1 || b == 0 ? 0 : a % b;
    case '<':
        return is_doubled ? (int64_t)((uint64_t)a << (b & 63)) : a < b || or_equal;
    case '>':
        return is_doubled ? a >> (b & 63) : a > b || or_equal;
    case '&':
        return is_doubled ? a && b : a & b;
    case '|':
        return is_doubled ? a || b : a | b;
    case '^':
        return a ^ b;
    default:
        return (a == b) == (op[0] == '=');
    }
}

static int64_t read_expression(struct reader *reader, int precedence);

static int64_t read_operand(struct reader *reader)
{
    const struct token *token = reader->token;
    reader->token = token->kind == TOKEN_END ? reader->token : token->next;
    if (token_in(token, "! ~ - +")) {
        int64_t value = read_expression(reader, PRECEDENCE_UNARY);
        return token_is(token, "!")   ? !value
               : token_is(token, "~") ? ~value
                                      : apply(token->text, 0, value);
    }
    if (token_is(token, "(")) {
        int64_t value = read_expression(reader, PRECEDENCE_TERNARY);
        reader->failed |= !accept_token(reader, ")");
        return value;
    }
    if (token->kind == TOKEN_NUMBER) {
        char *suffix;
        uint64_t value = strtoull(token->text, &suffix, 0);
        reader->failed |= suffix[strspn(suffix, "uUlL")] != '\0';
        return (int64_t)value;
    }
    reader->failed |= token->kind != TOKEN_WORD;
    return token_is(token, "true");
}

static int64_t read_expression(struct reader *reader, int precedence)
{
    reader->failed |= ++reader->depth > DEEPEST_CONDITION;
    int64_t value = reader->failed ? 0 : read_operand(reader);
    while (!reader->failed && syntax_precedence(reader->token) >= precedence) {
        const struct token *op = reader->token;
        reader->token = op->next;
        if (token_is(op, "?")) {
            int64_t chosen = read_expression(reader, PRECEDENCE_TERNARY);
            reader->failed |= !accept_token(reader, ":");
            int64_t otherwise = read_expression(reader, PRECEDENCE_TERNARY);
            value = value ? chosen : otherwise;
        } else {
            value = apply(op->text, value, read_expression(reader, syntax_precedence(op) + 1));
        }
    }
    reader->depth--;
    return value;
}

static void evaluate_defined(struct macros *macros, struct token *line)
{
    FOR_EACH_TOKEN (token, line) {
        struct token *name = token_is(token->next, "(") ? token->next->next : token->next;
        bool is_bracketed = name != token->next;
        if (token_is(token, "defined") && name->kind == TOKEN_WORD &&
            (!is_bracketed || token_is(name->next, ")"))) {
            token->kind = TOKEN_NUMBER;
            token->text = macro_is_defined(macros, name->text) ? "1" : "0";
            token_remove((struct span){token->next, is_bracketed ? name->next : name});
        }
    }
}

bool condition_evaluate(struct macros *macros, const struct token *directive, struct token *line,
                        struct error *error)
{
    evaluate_defined(macros, line);
    if (macro_expand(macros, line, error)) {
        return false;
    }
    evaluate_defined(macros, line); // a macro may have expanded to `defined`
    struct reader reader = {line->next};
    int64_t value = read_expression(&reader, PRECEDENCE_TERNARY);
    if (reader.failed || (reader.token != line && !token_is(reader.token, ";"))) {
        token_error(directive, error, "#%s needs an expression of whole numbers", directive->text);
        return false;
    }
    return value != 0;
}

// Reads the operators of expressions.
#include "server/compile/hlsl/parse/parser.h"
#include "server/compile/hlsl/values/operators.h"

static struct hlsl_value apply(struct parser *parser, const char *op, struct hlsl_value left,
                               struct hlsl_value right)
{
    struct hlsl_value result;
    bool has_struct = left.type.kind == TYPE_STRUCT || right.type.kind == TYPE_STRUCT;
    if (has_struct && call_operator(parser, op, left, right, &result)) {
        return result;
    }
    return operator_binary(parser->ir, op, left, right);
}

// False, with nothing read, unless the round brackets hold a type.
static bool parse_cast_type(struct parser *parser, struct type *type)
{
    const struct token *bracket = parser_take(parser);
    parse_modifiers(parser);
    if (parse_type(parser, type)) {
        *type = parse_lengths(parser, *type);
        if (parser_accept(parser, ")")) {
            return true;
        }
    }
    parser->token = bracket;
    return false;
}

static struct hlsl_value parse_unary(struct parser *parser);

static struct hlsl_value parse_prefixed(struct parser *parser)
{
    struct builder *ir = parser->ir;
    struct type type;
    if (parser_sees(parser, "(") && parse_cast_type(parser, &type)) {
        struct hlsl_value operand = parse_unary(parser);
        if (operand.place && type_equal(operand.type, type)) {
            return operand; // which can still be assigned
        }
        return view_as(ir, operand, type);
    }
    if (token_is(parser->token->next, "(") && parser_accept(parser, "sizeof")) {
        type = parse_cast_type(parser, &type) ? type : parse_unary(parser).type;
        return value_integer(ir, BASE_UINT, layout_size(ir, type, PACKING_TIGHT));
    }
    if (parser->token->kind != TOKEN_PUNCTUATOR || !token_in(parser->token, "+ - ! ~ ++ --")) {
        return parse_operand(parser);
    }
    const char *op = parser_take(parser)->text;
    if (strcmp(op, "-") == 0 && parser_accept(parser, "2147483648")) { // which alone is unsigned
        return value_integer(ir, BASE_INT, (uint64_t)INT32_MIN);
    }
    struct hlsl_value operand = parse_unary(parser);
    if (!op[1]) {
        return operator_unary(ir, op, place_load(ir, operand));
    }
    return place_store(ir, operand, operator_step(ir, op, place_load(ir, operand)));
}

static struct hlsl_value parse_unary(struct parser *parser)
{
    parser_descend(parser);
    struct hlsl_value value = parse_prefixed(parser);
    parser->depth--;
    return value;
}

// As in Direct3D 11, both sides of &&, || and ?: are always evaluated.
struct hlsl_value parse_binary(struct parser *parser, int precedence)
{
    struct builder *ir = parser->ir;
    struct hlsl_value left = parse_unary(parser);
    for (int level; (level = syntax_precedence(parser->token)) >= precedence;) {
        left = place_load(ir, left);
        const char *op = parser_take(parser)->text;
        if (level == PRECEDENCE_TERNARY) {
            struct hlsl_value yes = place_load(ir, parse_expression(parser));
            parser_expect(parser, ":");
            left = operator_select(ir, left, yes, place_load(ir, parse_assignment(parser)));
        } else {
            left = apply(parser, op, left, place_load(ir, parse_binary(parser, level + 1)));
        }
    }
    return left;
}

// The operator of the assignment that starts here, or NULL.
static const struct token *find_assignment(struct parser *parser)
{
    const struct token *token = parser->token;
    for (; token->kind != TOKEN_END; token = token->closer ? token->closer->next : token->next) {
        if (token->kind == TOKEN_PUNCTUATOR && !token->closer && !token_in(token, ". :: ++ --")) {
            break;
        }
    }
    return syntax_precedence(token) == PRECEDENCE_ASSIGNMENT ? token : NULL;
}

// Direct3D's compilers evaluate the right side first, which matters in `out[n] = next(n)`.
static struct hlsl_value assign(struct parser *parser, const struct token *op)
{
    struct builder *ir = parser->ir;
    const struct token *start = parser->token;
    parser->token = op->next;
    struct hlsl_value source = place_load(ir, parse_assignment(parser));
    const struct token *end = parser->token;
    parser->token = start;
    struct hlsl_value target = parse_unary(parser);
    if (parser->token != op) { // which then belongs to the next statement
        parser_unexpected(parser, "';'");
    }
    parser->token = end;
    if (op->text[1]) {
        const char *plain = arena_print(ir->arena, "%.*s", (int)strlen(op->text) - 1, op->text);
        source = apply(parser, plain, place_load(ir, target), source);
    }
    return place_store(ir, target, source);
}

struct hlsl_value parse_assignment(struct parser *parser)
{
    parser_descend(parser);
    const struct token *op = find_assignment(parser);
    struct hlsl_value value = op ? assign(parser, op) : parse_binary(parser, PRECEDENCE_TERNARY);
    parser->depth--;
    return value;
}

struct hlsl_value parse_expression(struct parser *parser)
{
    struct hlsl_value value = parse_assignment(parser);
    while (parser_accept(parser, ",")) {
        value = parse_assignment(parser);
    }
    return value;
}

int64_t parse_constant(struct parser *parser, int precedence, const char *what)
{
    int64_t number;
    struct hlsl_value value = place_load(parser->ir, parse_binary(parser, precedence));
    if (!value_constant(parser->ir, value, &number)) {
        builder_fail(parser->ir,
                     "%s must be a constant: a global counts as one only if it is static const",
                     what);
    }
    return number;
}

// Direct3D truncates a vector implicitly wherever a shorter one is wanted, and Slang reports an
// error. Only Slang knows the types, so this file parses its messages for the types and the
// operator, and inserts a swizzle or a cast. The wording is that of the pinned release.
#include <stdlib.h>

#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

#define MISMATCH "expected an expression of type '"
#define NO_OVERLOAD "arguments of type ("

enum {
    MOST_OPERANDS = 8
};

// A scalar is 1 by 1, a vector has one row, and any other type has no columns.
struct shape {
    long rows, columns;
};

// Reads a type such as "vector<float,3>", and moves past it.
static struct shape read_shape(const char **text)
{
    const char *type = *text;
    size_t length = strcspn(type, "<,')");
    struct text name = {type, length};
    struct shape shape = {1, 0};
    *text += length;
    if (text_is(name, "vector") || text_is(name, "matrix")) {
        char *end;
        shape.columns = strtol(type + strcspn(type, ",") + (strchr(type, ',') != NULL), &end, 10);
        if (*end == ',') {
            shape.rows = shape.columns;
            shape.columns = strtol(end + 1, &end, 10);
        }
        *text = end + (*end == '>');
    } else if (text_is(name, "float") || text_is(name, "int") || text_is(name, "uint") ||
               text_is(name, "bool") || text_is(name, "double")) {
        shape.columns = 1;
    }
    return shape;
}

static bool truncate_value(struct shader *shader, struct span span, struct shape from,
                           struct shape to)
{
    if (to.columns < 1 || to.columns > from.columns || to.rows > from.rows || to.columns > 4 ||
        (to.columns == from.columns && to.rows == from.rows) || (from.rows > 1) != (to.rows > 1)) {
        return false;
    }
    shader_warn(shader, span.first, "a vector or matrix is implicitly cut short");
    if (from.rows > 1) {
        token_wrap(shader->arena, span,
                   arena_print(shader->arena, "((float%ldx%ld)(", to.rows, to.columns), "))");
    } else {
        token_wrap(shader->arena, span, "(",
                   arena_print(shader->arena, ").%.*s", (int)to.columns, "xyzw"));
    }
    return true;
}

// The expression whose outermost operator, call or name is `root`.
static struct span expression_at(struct token *root)
{
    if (syntax_infix_precedence(root)) {
        struct token *colon = token_is(root, "?") ? syntax_colon(root) : NULL;
        return (struct span){syntax_left_operand(root).first,
                             syntax_right_operand(colon ? colon : root).last};
    }
    struct token *first = syntax_start(root, PRECEDENCE_UNARY);
    while (first != root && (syntax_is_cast(first) || token_in(first, "- + ! ~"))) {
        first = syntax_matching(first)->next;
    }
    return (struct span){first, syntax_end(root, PRECEDENCE_UNARY)};
}

static size_t find_operands(struct token *root, struct span operands[MOST_OPERANDS])
{
    size_t count = 0;
    if (syntax_infix_precedence(root)) {
        operands[count++] = syntax_left_operand(root);
        operands[count++] = syntax_right_operand(root);
        struct token *colon = token_is(root, "?") ? syntax_colon(root) : NULL;
        if (colon) {
            operands[count++] = syntax_right_operand(colon);
        }
    } else if (token_in(root, "( [")) {
        do {
            struct token *end = syntax_find(root->next, ",");
            operands[count++] = (struct span){root->next, end->previous};
            root = end;
        } while (token_is(root, ",") && count < MOST_OPERANDS);
    }
    return count;
}

// Whether `open` calls an intrinsic: not a constructor, method, statement or user's function.
static bool calls_intrinsic(const struct shader *shader, const struct token *open)
{
    const struct token *name = open->previous;
    return name->kind == TOKEN_WORD && !syntax_shape(name) && !token_is(name->previous, ".") &&
           !token_in(name, "if for while switch return") && !shader_defines(shader, name->text);
}

// Slang may blame an operand for not fitting an overload that Direct3D would never have chosen.
static bool may_truncate(const struct shader *shader, struct span span, struct shape wanted)
{
    struct token *close = syntax_find(span.first, ";");
    if (syntax_precedence(span.last->next) == PRECEDENCE_ASSIGN) {
        return false;
    }
    if (token_is(close, "}")) { // in a list, Direct3D would spill the rest into the next element
        return false;
    }
    if (!token_in(span.first->previous, ", (") || !token_is(close, ")")) {
        return true;
    }
    const struct token *open = syntax_matching(close);
    if (syntax_shape(open->previous)) { // the components of a constructor must add up
        return span.first->previous == open && span.last->next == close;
    }
    return wanted.columns > 1 || !calls_intrinsic(shader, open);
}

// The type that the expression alone is cast to or constructs, or NULL.
static const struct token *converting_type(struct span span)
{
    while (token_is(span.first->previous, "(") &&
           syntax_matching(span.first->previous) == span.last->next) {
        span = (struct span){span.first->previous, span.last->next};
        if (span.first->previous->kind == TOKEN_WORD) {
            return syntax_shape(span.first->previous) ? span.first->previous : NULL;
        }
    }
    struct token *before = span.first->previous;
    if (!token_is(before, ")") || token_in(syntax_matching(before)->previous, "if for while")) {
        return NULL;
    }
    return before->previous;
}

// The shape that a cast or constructor wants; no columns for a typedef or a matrix. Slang's message
// cannot be used: it takes a narrowing cast that the prelude lacks, as of bools or doubles, for a
// cast from a scalar, and truncating to that scalar would repeat x.
static struct shape shape_of_type(const struct token *type)
{
    const char *digits = syntax_shape(type);
    if (!digits || strchr(digits, 'x')) {
        return (struct shape){1, 0};
    }
    return (struct shape){1, *digits ? *digits - '0' : 1};
}

// For "scalar += vector", Slang widens the scalar and then finds that it cannot assign to it.
static bool truncate_assigned_value(struct shader *shader, struct token *root)
{
    struct token *op = expression_at(root).last->next;
    if (syntax_precedence(op) != PRECEDENCE_ASSIGN || token_is(op, "=") || op->attempt) {
        return false;
    }
    op->attempt = -1;
    return truncate_value(shader, syntax_right_operand(op), (struct shape){1, 4},
                          (struct shape){1, 1});
}

// Truncates all the vector operands of an operator or an intrinsic to the shortest of them.
static bool truncate_operands(struct shader *shader, struct token *root, const char *types)
{
    struct span operands[MOST_OPERANDS];
    struct shape shapes[MOST_OPERANDS];
    size_t count = find_operands(root, operands);
    struct shape shortest = {1, 4};
    for (size_t i = 0; i < count; i++) {
        shapes[i] = read_shape(&types);
        types += strspn(types, ", ");
        if (shapes[i].rows == 1 && shapes[i].columns > 1 && shapes[i].columns < shortest.columns) {
            shortest = shapes[i];
        }
    }
    if (token_is(root, "(") && !calls_intrinsic(shader, root)) {
        return false;
    }
    bool changed = false;
    size_t first = syntax_precedence(root) == PRECEDENCE_ASSIGN;
    for (size_t i = first; i < count; i++) {
        changed |= truncate_value(shader, operands[i], shapes[i], shortest);
    }
    return changed;
}

bool rewrite_truncation(struct shader *shader, struct token *token, const char *message)
{
    const char *types = strstr(message, NO_OVERLOAD);
    if (types) {
        return truncate_operands(shader, token, types + strlen(NO_OVERLOAD));
    }
    if (strstr(message, "must be l-value")) {
        return truncate_assigned_value(shader, token);
    }
    const char *got = strstr(message, "got '");
    message = after_prefix(message, MISMATCH);
    if (!message || !got) {
        return false;
    }
    got += strlen("got '");
    struct shape wanted = read_shape(&message);
    struct shape given = read_shape(&got);
    struct span span = expression_at(token);
    const struct token *type = converting_type(span);
    if (type) {
        wanted = shape_of_type(type);
    }
    return *message == '\'' && *got == '\'' && may_truncate(shader, span, wanted) &&
           truncate_value(shader, span, given, wanted);
}

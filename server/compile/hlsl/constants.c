// Hides floats from Slang's constant folding, which converts them to integers without saturating.
// Literals are wrapped in a call, and constants become variables. The driver folds them later.
#include <stdlib.h>

#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

// Constants past this many stay as they are, since the search for their uses would be slow.
enum {
    MOST_CONSTANTS = 512
};

struct constant {
    struct span span; // from `const` or `static` to the semicolon
    bool is_global;
};

static bool is_float_literal(const struct token *token)
{
    char *suffix;
    (void)strtod(token->text, &suffix);
    return token->kind == TOKEN_NUMBER && !strpbrk(token->text, "xX") &&
           strpbrk(token->text, ".eE") && !suffix[strspn(suffix, "fF")];
}

// Whether the bracket holds an array's size or an attribute, and not an index.
static bool is_size_or_attribute(struct token *bracket)
{
    while (token_is(bracket->previous, "]")) {
        bracket = syntax_matching(bracket->previous);
    }
    const struct token *before = bracket->previous;
    return before->kind != TOKEN_WORD || syntax_is_declared(before) ||
           token_is(before->previous, ",");
}

// If the token opens something that must stay constant, gives the end of that; and else NULL.
static struct token *constant_context(struct token *token)
{
    if (token_is(token, "const") && !token_in(token->previous, "( , in")) {
        return syntax_find(token, ";")->previous;
    }
    if (token_is(token, "case")) {
        return syntax_find(token, ":")->previous;
    }
    return token_is(token, "[") && is_size_or_attribute(token) ? syntax_matching(token) : NULL;
}

void rewrite_literals(struct shader *shader, struct span span)
{
    for (struct token *token = span.first; token != span.last; token = token->next) {
        struct token *end = constant_context(token);
        if (end) {
            token = end;
        } else if (is_float_literal(token)) {
            token_wrap(shader->arena, (struct span){token, token}, "__kiln_literal(", ")");
        }
    }
}

static bool declares(struct span declaration, const struct token *name)
{
    for (struct token *token = declaration.first; token != declaration.last; token = token->next) {
        if (token_in(token->next, "= [") && token_is(token, name->text)) {
            return true;
        }
        token = syntax_matching(token);
    }
    return false;
}

static bool must_stay_constant(struct span declaration)
{
    const struct token *end = NULL;
    for (struct token *token = declaration.last; token->kind; token = token->next) {
        end = end ? end : constant_context(token);
        if (end && token->kind == TOKEN_WORD && declares(declaration, token)) {
            return true;
        }
        end = token == end ? NULL : end;
    }
    return false;
}

// Whether a declaration has a float type or literal, or uses an `earlier` constant that does.
static bool involves_floats(struct span declaration, const struct constant *earlier, size_t count)
{
    bool found = false;
    for (struct token *token = declaration.first; token != declaration.last; token = token->next) {
        found |= is_float_literal(token) || (syntax_shape(token) && token->text[0] == 'f');
        for (size_t i = 0; i < count && !found && token->kind == TOKEN_WORD; i++) {
            found = declares(earlier[i].span, token);
        }
    }
    return found;
}

static void make_variable(struct shader *shader, const struct constant *constant)
{
    struct token *first = constant->span.first;
    bool is_const = token_is(first, "const") || token_is(first->next, "const");
    for (struct token *token = first; is_const && token_in(token, "static const");
         token = token->next) {
        if (token_is(token, "const") || !constant->is_global) {
            token_remove((struct span){token, token});
        }
    }
    if (constant->is_global) {
        rewrite_literals(
            shader, (struct span){syntax_find(constant->span.first, "="), constant->span.last});
    }
}

enum status rewrite_constants(struct shader *shader, struct error *error)
{
    struct constant constants[MOST_CONSTANTS];
    size_t count = 0;
    const struct token *body_end = NULL;
    FOR_EACH_TOKEN (token, shader->tokens) {
        if (token == body_end) {
            body_end = NULL;
        } else if (!body_end && token_is(token, "{")) {
            // The members of a struct are left alone.
            bool is_function = syntax_parameters(token) != NULL;
            body_end = is_function ? syntax_matching(token) : NULL;
            token = is_function ? token : syntax_matching(token);
        }
        if (!token_in(token, "static const") ||
            (token->previous->kind && !token_in(token->previous, "; { }"))) {
            continue;
        }
        struct span span = {token, syntax_find(token, ";")};
        bool has_value = token_is(syntax_find(token, "= ; ("), "=");
        if (has_value && token_is(span.last, ";") && count < MOST_CONSTANTS &&
            involves_floats(span, constants, count)) {
            constants[count++] = (struct constant){span, !body_end};
        }
    }
    // Go backwards, so that a constant that must stay also keeps the constants that it uses.
    while (count-- > 0) {
        if (!must_stay_constant(constants[count].span)) {
            make_variable(shader, &constants[count]);
        }
    }
    return error->status;
}

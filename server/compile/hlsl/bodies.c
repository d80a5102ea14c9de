// Rewrites the statements and expressions of functions.
#include <stdlib.h>

#include "server/compile/hlsl/rewrite.h"
#include "server/compile/hlsl/syntax.h"

struct walk {
    struct shader *shader;
    struct arena *arena;
    bool has_wide_integers, has_own_mad;
    unsigned names_made;            // a counter that makes generated names unique
    const struct token *parameters; // the '(' of the function that the walk is in
    struct error *error;
};

static struct hlsl_resource *resource_named(const struct shader *shader, const struct token *name)
{
    for (size_t i = 0; !token_is(name->previous, ".") && i < shader->resources.count; i++) {
        if (token_is(name, shader->resources.items[i].name)) {
            return &shader->resources.items[i];
        }
    }
    return NULL;
}

// Whether a parameter or a local variable of this function may shadow the global of that name.
static bool is_shadowed(const struct walk *walk, const struct token *name)
{
    for (const struct token *token = name; token != walk->parameters && token->kind;
         token = token->previous) {
        bool follows_type = syntax_is_declared(token) || token_in(token->previous, "> >>");
        if (token_is(token, name->text) && follows_type && token_in(token->next, ", ) ; =")) {
            return true;
        }
    }
    return false;
}

// Whether a declaration statement declares the name here, as opposed to the head of a loop.
static bool is_plainly_declared(struct token *name)
{
    return syntax_is_declared(name) &&
           token_in(syntax_start(name, PRECEDENCE_NONE)->previous, "; { }");
}

// In Direct3D a loop's variable lasts to the end of the enclosing block, and shadows any earlier
// one of its name. Slang finds such a name ambiguous, so each loop's variable is renamed.
static void rename_loop_variable(struct walk *walk, struct token *name)
{
    const char *old = name->text;
    const char *new = arena_print(walk->arena, RENAMED "%u%s", ++walk->names_made, old);
    int depth = 0;
    for (struct token *token = name; token->kind && depth >= 0; token = token->next) {
        depth += token_is(token, "{") - token_is(token, "}");
        if (token_is(token, old) && !token_is(token->previous, ".")) {
            if (depth == 0 && is_plainly_declared(token)) {
                return;
            }
            token->text = new;
        }
    }
}

static void rewrite_loop(struct walk *walk, struct token *loop)
{
    struct token *before = loop->previous;
    while (token_is(before, "]")) {
        before = syntax_matching(before)->previous;
    }
    struct token *op = syntax_find(loop->next->next, "= , ;");
    if (!token_in(before, "; { }") || !syntax_is_declared(op->previous)) {
        return;
    }
    for (struct token *name = op->previous; name->kind == TOKEN_WORD;) {
        rename_loop_variable(walk, name);
        name = syntax_find(name, ", ;");
        name = token_is(name, ",") ? name->next : name;
    }
}

static bool has_side_effects(const struct walk *walk, struct span span)
{
    for (struct token *token = span.first; token != span.last->next; token = token->next) {
        if (token_in(token, "++ -- Consume IncrementCounter DecrementCounter") ||
            syntax_precedence(token) == PRECEDENCE_ASSIGN ||
            (token_is(token->next, "(") && shader_defines(walk->shader, token->text))) {
            return true;
        }
    }
    return false;
}

// Direct3D evaluates both sides of ?: and Slang only one, which shows if a side has an effect.
static void rewrite_ternary(struct walk *walk, struct token *question)
{
    struct token *colon = syntax_colon(question);
    struct token *last = colon ? syntax_end(colon, PRECEDENCE_NONE) : NULL;
    if (last && has_side_effects(walk, (struct span){question, last})) {
        struct span whole = {syntax_left_operand(question).first, last};
        token_wrap(walk->arena, whole, "select(", ")");
        question->text = colon->text = ",";
    }
}

// Masks a shift's count. passes/direct3d.c does so too, but too late for shifts that Slang folds.
static void rewrite_shift(struct walk *walk, struct token *op)
{
    struct span count = syntax_right_operand(op);
    bool is_small = count.first == count.last && count.first->kind == TOKEN_NUMBER &&
                    strtoul(count.first->text, NULL, 0) < 32;
    bool ends_type = token_is(op->previous->previous, ",") &&
                     token_is(op->previous->previous->previous->previous, "<");
    if (!is_small && !ends_type && !walk->has_wide_integers && count.last != op) {
        token_wrap(walk->arena, count, "((", ") & 31)");
    }
}

// Rewrites mad(a, b, c) as a * b + c, since Slang emits a float instruction even for integers.
static void rewrite_mad(struct walk *walk, struct token *name)
{
    struct token *first = syntax_find(name->next->next, ",");
    struct token *second = token_is(first, ",") ? syntax_find(first->next, ",") : first;
    if (token_is(second, ",")) {
        token_wrap(walk->arena, (struct span){name->next, syntax_matching(name->next)}, "(", ")");
        token_wrap(walk->arena, (struct span){first, first}, ")", "(");
        token_wrap(walk->arena, (struct span){second, second}, ")", "(");
        first->text = "*";
        second->text = "+";
        token_remove((struct span){name, name});
    }
}

// Only 0 and a value of the struct's own type may be cast to a struct: see __kiln_same.
static void rewrite_struct_cast(struct walk *walk, struct token *open)
{
    if (!string_list_has(&walk->shader->structs, open->next->text)) {
        return;
    }
    struct token *close = open->next->next;
    struct span operand = {close->next, syntax_end(close->next, PRECEDENCE_UNARY)};
    if (operand.first == operand.last && operand.first->kind == TOKEN_NUMBER &&
        strtod(operand.first->text, NULL) == 0) {
        operand.first->text = "0";
    } else {
        token_wrap(walk->arena, operand,
                   arena_print(walk->arena, "__kiln_same<%s>(", open->next->text), ")");
    }
}

// Gives a RWStructuredBuffer a counter buffer: Slang does so only for append and consume buffers.
static void rewrite_counter(struct walk *walk, struct token *method)
{
    struct token *name = method->previous->previous;
    struct hlsl_resource *buffer = resource_named(walk->shader, name);
    if (!buffer || is_shadowed(walk, name) || strcmp(buffer->type, "RWStructuredBuffer") != 0) {
        token_error(method, walk->error, "call %s on a global RWStructuredBuffer, by its own name",
                    method->text);
        return;
    }
    if (!buffer->has_counter) {
        buffer->has_counter = true;
        token_insert_after(
            walk->arena, buffer->end,
            arena_print(walk->arena, "RWStructuredBuffer<int> " COUNTER_OF "%s;", buffer->name));
    }
    const char *step = token_is(method, "IncrementCounter") ? "1)" : "-1) - 1";
    token_insert_before(
        walk->arena, name,
        arena_print(walk->arena, "(__kiln_count(" COUNTER_OF "%s, %s)", buffer->name, step));
    token_remove((struct span){name, syntax_matching(method->next)});
}

// `Length` is an undocumented short form of GetDimensions.
static void rewrite_length(struct walk *walk, const struct hlsl_resource *resource,
                           struct token *name)
{
    const char *type = resource->type;
    int axes = strstr(type, "3D") || strstr(type, "2DArray")                           ? 3
               : strstr(type, "2D") || strstr(type, "Cube") || strstr(type, "1DArray") ? 2
                                                                                       : 1;
    // A structured buffer gives its stride as well.
    static const char *const lists[] = {"s.x", "s.x, s.y", "s.x, s.y, s.z"};
    const char *outputs = lists[strstr(type, "Structured") ? 1 : axes - 1];
    const char *function = arena_print(walk->arena, "__kiln_length_%u", ++walk->names_made);
    token_insert_after(
        walk->arena, resource->end,
        arena_print(walk->arena,
                    "vector<uint, %d> %s() { uint3 s; %s.GetDimensions(%s); return s.%.*s; }", axes,
                    function, resource->name, outputs, axes, "xyz"));
    name->text = function;
    name->next->text = "(";
    name->next->next->text = ")";
    name->next->next->kind = TOKEN_PUNCTUATOR;
}

// Slang can assign to one component of a texel, but not with += and the like.
static void rewrite_texel_update(struct walk *walk, struct token *name)
{
    struct token *dot = syntax_matching(name->next)->next;
    struct token *op = dot->next->next;
    if (!token_is(dot, ".") || !token_in(op, "+= -= *= /= %= &= |= ^=") ||
        has_side_effects(walk, (struct span){name, dot})) {
        return;
    }
    token_wrap(walk->arena, syntax_right_operand(op),
               arena_print(walk->arena, "%s %c (", token_join(walk->arena, name, op), op->text[0]),
               ")");
    op->text = "=";
}

static void rewrite_resource(struct walk *walk, struct token *name)
{
    const struct hlsl_resource *resource = resource_named(walk->shader, name);
    if (!resource || syntax_is_declared(name)) {
        return;
    }
    if (token_is(name->next, ".") && token_is(name->next->next, "Length")) {
        if (!is_shadowed(walk, name)) {
            rewrite_length(walk, resource, name);
        }
    } else if (token_is(name->next, "[") && strstr(resource->type, "RWTexture")) {
        rewrite_texel_update(walk, name);
    } else if (token_is(name->next, "[") && strstr(resource->type, "Buffer")) {
        // Slang cannot write through an index that is a float.
        token_insert_before(walk->arena, syntax_matching(name->next), ")");
        token_insert_after(walk->arena, name->next, "(uint)(");
    }
}

// Direct3D 11 stores a uint, and converts any other value to one. Slang would store its bits.
static void rewrite_store(struct walk *walk, struct token *method)
{
    struct token *comma = syntax_find(method->next->next, ",");
    if (token_is(comma, ",") && !shader_defines(walk->shader, "Store")) {
        token_insert_before(walk->arena, syntax_matching(method->next), ")");
        token_insert_after(walk->arena, comma, "(uint)(");
    }
}

static void rewrite_at(struct walk *walk, struct token *token)
{
    bool is_call = token_is(token->next, "(");
    bool is_member = token_is(token->previous, ".");
    if (token->kind == TOKEN_PUNCTUATOR) {
        if (token_is(token, "?")) {
            rewrite_ternary(walk, token);
        } else if (token_in(token, "<< >> <<= >>=")) {
            rewrite_shift(walk, token);
        } else if (syntax_is_cast(token)) {
            rewrite_struct_cast(walk, token);
        }
    } else if (is_call && token_is(token, "for")) {
        rewrite_loop(walk, token);
    } else if (is_call && token_is(token, "mad") && !is_member && !walk->has_own_mad) {
        rewrite_mad(walk, token);
    } else if (is_call && token_is(token, "dst") && !is_member &&
               !shader_defines(walk->shader, "dst")) {
        token->text = "__kiln_dst";
    } else if (is_call && is_member && token_in(token, "IncrementCounter DecrementCounter")) {
        rewrite_counter(walk, token);
    } else if (is_call && is_member && token_is(token, "Store")) {
        rewrite_store(walk, token);
    } else if (is_member) {
        rewrite_swizzles(walk->shader, token);
    } else if (token->kind == TOKEN_WORD) {
        rewrite_resource(walk, token);
    }
}

enum status rewrite_bodies(struct shader *shader, struct error *error)
{
    struct walk walk = {shader, shader->arena, .has_own_mad = shader_defines(shader, "mad"),
                        .error = error};
    FOR_EACH_TOKEN (token, shader->tokens) {
        walk.has_wide_integers |= strstr(token->text, "int64_t") != NULL;
    }
    for (struct token *token = shader->tokens->next; token->kind && !error->status;
         token = token->next) {
        walk.parameters = syntax_parameters(token);
        if (!walk.parameters) {
            continue;
        }
        struct span body = {token, syntax_matching(token)};
        for (; token != body.last && !error->status; token = token->next) {
            rewrite_at(&walk, token);
        }
        rewrite_literals(shader, body);
    }
    return error->status;
}

// Reads calls, and decides whether a function of the file or an intrinsic is meant.
#include "server/compile/hlsl/intrinsics/intrinsics.h"
#include "server/compile/hlsl/parse/parser.h"

value_list parse_arguments(struct parser *parser)
{
    value_list arguments = {0};
    parser_expect(parser, "(");
    while (!parser_accept(parser, ")")) {
        if (arguments.count) {
            parser_expect(parser, ",");
        }
        struct hlsl_value argument = parse_assignment(parser);
        if (argument.type.kind == TYPE_VOID) {
            builder_fail(parser->ir, "this argument has no value");
        }
        struct hlsl_value loaded = place_load(parser->ir, argument);
        loaded.place = argument.place;
        loaded.stored_choices = argument.choices;
        *arena_push(parser->arena, &arguments) = loaded;
    }
    return arguments;
}

// Reads an intrinsic's formula, with a, b, c and so on as its arguments. It sees none of the
// file's names.
static struct hlsl_value evaluate_formula(struct parser *parser, const struct intrinsic_call *call)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    struct token *tokens = token_scan(parser->arena, "", text_of(call->intrinsic->formula));
    syntax_pair_brackets(tokens, parser->arena, parser->ir->error);

    const struct token *token = parser->token;
    struct scope *scope = parser->scope;
    bool was_in_formula = parser->is_in_formula;
    parser->token = tokens->next;
    parser->scope = NULL;
    parser->is_in_formula = true;
    scope_open(parser);
    for (size_t i = 0; i < call->count && i < COUNT_OF(names); i++) {
        scope_add(parser, names[i], SYMBOL_VALUE)->value = call->arguments[i];
    }
    while (parser_accept(parser, "let")) {
        const char *name = parser_word(parser)->text;
        parser_expect(parser, "=");
        struct hlsl_value value = parse_assignment(parser);
        scope_add(parser, name, SYMBOL_VALUE)->value = value;
        parser_expect(parser, ";");
    }
    struct hlsl_value result = parse_expression(parser);
    parser->token = token;
    parser->scope = scope;
    parser->is_in_formula = was_in_formula;
    return result;
}

static _Noreturn void fail_to_match(struct parser *parser, const char *name, bool exists,
                                    const value_list *arguments)
{
    struct builder *ir = parser->ir;
    if (!exists) {
        builder_fail(ir, "there is no function '%s'", name);
    }
    const char *types = "";
    for (size_t i = 0; i < arguments->count && strlen(types) < sizeof ir->error->message; i++) {
        types = arena_print(ir->arena, "%s%s%s", types, i ? ", " : "",
                            type_name(ir, arguments->items[i].type));
    }
    builder_fail(ir, "'%s' cannot be called with (%s)", name, types);
}

// The best function of the innermost scope that has one for these arguments, or NULL.
static struct function *find_function(struct parser *parser, struct name name,
                                      const value_list *arguments, bool has_intrinsic)
{
    for (const struct symbol *symbol; (symbol = scope_lookup(parser, name, SYMBOL_FUNCTION));) {
        struct function *function = overload_choose(parser, symbol, arguments, has_intrinsic);
        if (function || name.is_qualified) {
            return function;
        }
        name.scope = name.scope->outer;
    }
    return NULL;
}

struct hlsl_value parse_call(struct parser *parser, struct name name,
                             const struct hlsl_value *object)
{
    struct builder *ir = parser->ir;
    const struct token *bracket = parser->token;
    value_list arguments = parse_arguments(parser);
    ir->at = parser->is_in_formula ? ir->at : name.token;

    struct intrinsic_call call = {ir, name.token->text, arguments.items, arguments.count, bracket};
    bool may_be_intrinsic = !name.is_qualified || name.scope == &parser->global;
    bool is_intrinsic = may_be_intrinsic && intrinsic_find(&call, parser->is_in_formula);
    struct function *function = find_function(parser, name, &arguments, call.intrinsic);
    if (function) {
        bool is_implied = !object && function->is_method && parser->frame;
        return function_call(parser, function, is_implied ? &parser->frame->object : object,
                             arguments);
    }
    if (!call.intrinsic) {
        fail_to_match(parser, call.name,
                      is_intrinsic || scope_lookup(parser, name, SYMBOL_FUNCTION), &arguments);
    }
    intrinsic_convert_arguments(&call);
    return call.intrinsic->formula ? evaluate_formula(parser, &call) : intrinsic_emit(&call);
}

bool call_operator(struct parser *parser, const char *op, struct hlsl_value left,
                   struct hlsl_value right, struct hlsl_value *result)
{
    struct token word = {.text = arena_print(parser->arena, "operator%s", op)};
    value_list arguments = {0};
    *arena_push(parser->arena, &arguments) = right;
    struct function *function = NULL;
    if (left.type.kind == TYPE_STRUCT) {
        struct name method = {&word, left.type.record->scope, true};
        function = find_function(parser, method, &arguments, false);
    }
    if (!function) {
        arguments.items[0] = left;
        *arena_push(parser->arena, &arguments) = right;
        function = find_function(parser, (struct name){&word, parser->scope}, &arguments, false);
    }
    if (function) {
        *result = function_call(parser, function, &left, arguments);
    }
    return function;
}

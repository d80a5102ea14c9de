// Reads the declarations of functions. Their bodies are skipped until they are called.
#include "server/compile/hlsl/parse/parser.h"

enum {
    MOST_PARAMETERS = 250 // SPIR-V allows 255
};

static struct declarator parse_parameter(struct parser *parser)
{
    parse_attributes(parser);
    struct declarator parameter = parse_specifiers(parser);
    parameter.name = parser->token->kind == TOKEN_WORD ? parser_take(parser) : NULL;
    parse_declarator(parser, &parameter);
    if (parameter.type.kind == TYPE_RESOURCE && parameter.type.resource->class == CLASS_CONSTANTS) {
        parameter.type = *parameter.type.element; // which is what naming one gives
    }
    if (parameter.type.kind == TYPE_VOID) {
        builder_fail(parser->ir, "a parameter cannot be void");
    }
    if (!(parameter.modifiers & MODIFIER_OUT)) {
        parameter.modifiers |= MODIFIER_IN;
    }
    if (parser_accept(parser, "=")) {
        parameter.initial = parser->token;
        while (!parser_sees(parser, ",") && !parser_sees(parser, ")")) {
            parser_skip(parser);
        }
    }
    return parameter;
}

static bool has_same_parameters(const struct function *a, const struct function *b)
{
    bool is_same = a->parameters.count == b->parameters.count;
    for (size_t i = 0; is_same && i < a->parameters.count; i++) {
        is_same = type_equal(a->parameters.items[i].type, b->parameters.items[i].type);
    }
    return is_same;
}

// Joins a definition and its prototype, in either order.
static void merge(struct parser *parser, struct function *old, const struct function *new)
{
    if (old->body && new->body && old->body != new->body) {
        parser->ir->at = new->name;
        builder_fail(parser->ir, "'%s' is defined twice with these parameters", new->name->text);
    }
    for (size_t i = 0; i < new->parameters.count; i++) {
        struct declarator *kept = &old->parameters.items[i];
        const struct token *initial = new->parameters.items[i].initial;
        initial = initial ? initial : kept->initial;
        *kept = new->body ? new->parameters.items[i] : *kept;
        kept->initial = initial;
    }
    if (new->body) {
        old->name = new->name;
        old->body = new->body;
        old->last_visible = new->last_visible;
        old->result = new->result;
    }
    old->numthreads = old->numthreads ? old->numthreads : new->numthreads;
}

// Gives a prototype the body that an earlier reading of the file found for it.
static void recall_body(const struct parser *parser, struct function *function)
{
    for (size_t i = 0; i < parser->hindsight->called_early.count; i++) {
        const struct function *known = parser->hindsight->called_early.items[i];
        if (known->prototype != function->prototype) {
            continue;
        }
        function->body = known->body;
        for (size_t j = 0; j < function->parameters.count; j++) {
            function->parameters.items[j].name = known->parameters.items[j].name;
        }
    }
}

static void add_function(struct parser *parser, const char *name, struct function *function)
{
    const struct symbol *other = NULL;
    while ((other = scope_find(parser, parser->scope, name, SYMBOL_FUNCTION, other))) {
        builder_spend(parser->ir, 1);
        if (has_same_parameters(other->function, function)) {
            other->function->body =
                other->may_be_redeclared && function->body ? NULL : other->function->body;
            merge(parser, other->function, function);
            return;
        }
    }
    recall_body(parser, function);
    scope_add(parser, name, SYMBOL_FUNCTION)->function = function;
    *arena_push(parser->arena, &parser->functions) = function;
}

void parse_function(struct parser *parser, struct declarator declarator, struct name name,
                    struct attributes attributes)
{
    struct scope *outer = parser->scope;
    parser->scope = name.scope;
    struct function *function = arena_allocate(parser->arena, 1, sizeof *function);
    *function = (struct function){
        .name = name.token,
        .prototype = name.token,
        .number = parser->functions.count,
        .last_visible = parser->functions.count,
        .result = declarator.type,
        .numthreads = attributes.numthreads,
        .scope = name.scope,
        .is_method = name.scope->record && !(declarator.modifiers & MODIFIER_STATIC),
    };
    const char *word = name.token->text;
    if (!parser_sees(parser, "(")) {
        word = arena_print(parser->arena, "operator%s", parser_take(parser)->text);
    }
    parser_expect(parser, "(");
    if (parser_sees(parser, "void") && token_is(parser->token->next, ")")) {
        parser_take(parser);
    }
    while (!parser_accept(parser, ")")) {
        if (function->parameters.count) {
            parser_expect(parser, ",");
        }
        if (function->parameters.count == MOST_PARAMETERS) {
            builder_fail(parser->ir, "a function may have %d parameters at most", MOST_PARAMETERS);
        }
        struct declarator parameter = parse_parameter(parser);
        *arena_push(parser->arena, &function->parameters) = parameter;
    }
    parser_accept(parser, "const");
    parse_semantics(parser, &declarator);
    if (parser_sees(parser, "{")) {
        function->body = parser->token;
        parser_skip(parser);
    } else {
        parser_expect(parser, ";");
    }
    add_function(parser, word, function);
    parser->scope = outer;
}

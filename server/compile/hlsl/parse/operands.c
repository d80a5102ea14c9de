// Reads what operators work on: names, literals and constructors, with their members and indices.
#include "server/compile/hlsl/intrinsics/methods.h"
#include "server/compile/hlsl/parse/parser.h"
#include "server/compile/hlsl/values/operators.h"

// Reads components such as `xy` or `rgb`. Returns how many, or 0 if it is no swizzle of the type.
static uint32_t read_letters(const char *text, struct type type, uint8_t components[4])
{
    const char *letters = strchr("xyzw", *text) ? "xyzw" : "rgba";
    uint32_t count = 0;
    for (; text[count]; count++) {
        const char *letter = strchr(letters, text[count]);
        if (count == 4 || !letter || letter - letters >= type.columns) {
            return 0;
        }
        components[count] = (uint8_t)(letter - letters);
    }
    return count;
}

// As read_letters, for `_m00_m11`, which counts from 0, and `_11_22`, which counts from 1.
static uint32_t read_cells(const char *text, struct type type, uint8_t components[4])
{
    uint32_t count = 0;
    for (; *text == '_' && count < 4; text += 2) {
        char first = text[1] == 'm' ? '0' : '1';
        text += first == '0' ? 2 : 1;
        unsigned row = (unsigned)(text[0] - first);
        unsigned column = text[0] ? (unsigned)(text[1] - first) : 4;
        if (row >= type.rows || column >= type.columns) {
            return 0;
        }
        components[count++] = (uint8_t)(4 * row + column);
    }
    return *text ? 0 : count;
}

static struct hlsl_value swizzle(struct builder *ir, struct hlsl_value whole, const char *text)
{
    uint8_t components[4];
    uint32_t count =
        (whole.type.kind == TYPE_MATRIX ? read_cells : read_letters)(text, whole.type, components);
    if (count == 0) {
        builder_fail(ir, "%s has no component '%s'", type_name(ir, whole.type), text);
    }
    return place_swizzle(ir, whole, components, count);
}

static struct hlsl_value parse_index(struct parser *parser)
{
    parser_expect(parser, "[");
    struct hlsl_value index = place_load(parser->ir, parse_expression(parser));
    parser_expect(parser, "]");
    return index;
}

static struct hlsl_value parse_resource_member(struct parser *parser, struct hlsl_value resource,
                                               const struct token *name)
{
    struct builder *ir = parser->ir;
    if (token_in(name, "mips sample") && parser_sees(parser, "[")) {
        struct hlsl_value level = parse_index(parser);
        return method_index(ir, resource, parse_index(parser), &level);
    }
    if (token_is(name, "Length")) {
        return method_length(ir, resource);
    }
    struct method_call call = {ir, resource, name->text};
    if (token_in(name, "Load Store") && parser_accept(parser, "<")) {
        call.type = parse_type_argument(parser);
    }
    if (!parser_sees(parser, "(")) {
        builder_fail(ir, "%s has no member '%s'", type_name(ir, resource.type), name->text);
    }
    value_list arguments = parse_arguments(parser);
    call.arguments = arguments.items;
    call.count = arguments.count;
    return method_call(&call);
}

static struct hlsl_value member_of(struct builder *ir, struct hlsl_value whole,
                                   const struct symbol *symbol)
{
    struct hlsl_value member = place_member(ir, whole, symbol->member);
    return symbol->bits.count ? view_of_bits(ir, member, symbol->bits) : member;
}

static struct hlsl_value parse_member(struct parser *parser, struct hlsl_value whole)
{
    struct builder *ir = parser->ir;
    const struct token *word = parser_word(parser);
    if (whole.type.kind == TYPE_RESOURCE) {
        return parse_resource_member(parser, place_load(ir, whole), word);
    }
    if (type_is_numeric(whole.type)) {
        return swizzle(ir, whole, word->text);
    }
    if (whole.type.kind == TYPE_ARRAY && token_is(word, "Length")) {
        return value_integer(ir, BASE_UINT, whole.type.length);
    }
    const struct symbol *symbol = NULL;
    if (whole.type.kind == TYPE_STRUCT) {
        struct name name = {word, whole.type.record->scope, true};
        if (parser_sees(parser, "(")) {
            return parse_call(parser, name, &whole);
        }
        symbol = scope_lookup(parser, name, SYMBOL_MEMBER | SYMBOL_VALUE);
    }
    if (!symbol) {
        builder_fail(ir, "%s has no member '%s'", type_name(ir, whole.type), word->text);
    }
    return symbol->kind == SYMBOL_VALUE ? symbol->value : member_of(ir, whole, symbol);
}

static struct hlsl_value parse_constructor(struct parser *parser, struct type type)
{
    struct builder *ir = parser->ir;
    value_list arguments = parse_arguments(parser);
    if (arguments.count == 1) {
        return value_cast(ir, place_load(ir, arguments.items[0]), type);
    }
    value_list components = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        value_flatten(ir, place_load(ir, arguments.items[i]), &components);
    }
    if (type.kind == TYPE_VOID || components.count != type_component_count(type)) {
        builder_fail(ir, "%s takes %u values, not %zu", type_name(ir, type),
                     type_component_count(type), components.count);
    }
    return value_build(ir, type, components.items);
}

static struct hlsl_value object_of_method(struct parser *parser, const char *name)
{
    if (!parser->frame || !parser->frame->object.place) {
        builder_fail(parser->ir, "'%s' can only be used in a method that is not static", name);
    }
    return parser->frame->object;
}

static struct hlsl_value parse_named(struct parser *parser)
{
    struct builder *ir = parser->ir;
    struct type type;
    if (parse_type(parser, &type)) {
        return parse_constructor(parser, parse_lengths(parser, type));
    }
    struct name name = parse_name(parser);
    if (parser_sees(parser, "(")) {
        return parse_call(parser, name, NULL);
    }
    const struct symbol *symbol = scope_lookup(parser, name, SYMBOL_VALUE | SYMBOL_MEMBER);
    if (symbol && symbol->kind == SYMBOL_MEMBER) {
        struct hlsl_value object = object_of_method(parser, symbol->name);
        if (!type_derives_from(object.type.record, symbol->scope->record)) {
            builder_fail(ir, "'%s' is a member of another struct", symbol->name);
        }
        return member_of(ir, object, symbol);
    }
    if (symbol) {
        return symbol->value;
    }
    if (token_in(name.token, "true false")) {
        return value_integer(ir, BASE_BOOL, token_is(name.token, "true"));
    }
    if (!token_is(name.token, "this")) {
        builder_fail(ir, "'%s' is not declared", name.token->text);
    }
    return object_of_method(parser, "this");
}

static struct hlsl_value parse_primary(struct parser *parser)
{
    struct builder *ir = parser->ir;
    if (parser->token->kind == TOKEN_NUMBER) {
        return literal_number(ir, parser_take(parser)->text);
    }
    if (parser->token->kind == TOKEN_STRING) {
        return (struct hlsl_value){
            {TYPE_IGNORED}, builder_uint(ir, 0), .name = literal_string(parser)};
    }
    if (parser_accept(parser, "(")) {
        struct hlsl_value value = parse_expression(parser);
        parser_expect(parser, ")");
        return value;
    }
    if (parser->token->kind != TOKEN_WORD && !parser_sees(parser, "::")) {
        parser_unexpected(parser, "a value");
    }
    return parse_named(parser);
}

struct hlsl_value parse_operand(struct parser *parser)
{
    struct builder *ir = parser->ir;
    struct hlsl_value value = parse_primary(parser);
    for (;;) {
        if (value.type.kind == TYPE_RESOURCE && value.type.resource->class == CLASS_CONSTANTS) {
            value = place_of_element(ir, place_load(ir, value), 0);
        }
        if (parser_accept(parser, ".")) {
            value = parse_member(parser, value);
        } else if (parser_sees(parser, "[") && value.type.kind == TYPE_RESOURCE) {
            value = place_load(ir, value);
            value = method_index(ir, value, parse_index(parser), NULL);
        } else if (parser_sees(parser, "[")) {
            value = place_index(ir, value, parse_index(parser));
        } else if (parser_sees(parser, "++") || parser_sees(parser, "--")) {
            struct hlsl_value before = place_load(ir, value);
            place_store(ir, value, operator_step(ir, parser_take(parser)->text, before));
            value = value_of(before.type, before.id);
        } else {
            return value;
        }
    }
}

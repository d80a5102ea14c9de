// Reads types and their modifiers, and the definitions of structs and enums.
#include "server/compile/hlsl/parse/parser.h"

#include <inttypes.h>
#include <strings.h>

static const struct {
    const char *word;
    unsigned bits;
} modifiers[] = {
    {"static", MODIFIER_STATIC},
    {"const", MODIFIER_CONST},
    {"groupshared", MODIFIER_GROUPSHARED},
    {"in", MODIFIER_IN},
    {"out", MODIFIER_OUT},
    {"inout", MODIFIER_IN | MODIFIER_OUT},
    {"globallycoherent", MODIFIER_COHERENT},
    {"precise", MODIFIER_PRECISE},
    {"row_major", MODIFIER_ROW_MAJOR},
    {"column_major", MODIFIER_COLUMN_MAJOR},
    {"typedef", MODIFIER_TYPEDEF},
    {"uniform", MODIFIER_UNIFORM},
};

// What changes nothing in a kernel. A texture's format decides whether it is normalised.
#define IGNORED_MODIFIERS                                                                          \
    "extern shared volatile inline export unorm snorm linear centroid nointerpolation "            \
    "noperspective sample point line triangle lineadj triangleadj"

unsigned parse_modifiers(struct parser *parser)
{
    // Several of these words are common as names too, but no word follows a name.
    unsigned found = 0;
    while (parser->token->kind == TOKEN_WORD && parser->token->next->kind == TOKEN_WORD) {
        size_t i = 0;
        while (i < COUNT_OF(modifiers) && !parser_sees(parser, modifiers[i].word)) {
            i++;
        }
        if (i == COUNT_OF(modifiers) &&
            (!token_in(parser->token, IGNORED_MODIFIERS) ||
             scope_lookup(parser, (struct name){parser->token, parser->scope}, SYMBOL_TYPE))) {
            break;
        }
        found |= i < COUNT_OF(modifiers) ? modifiers[i].bits : 0;
        parser_take(parser);
    }
    return found;
}

static struct type with_order(struct parser *parser, struct type type, enum matrix_order order)
{
    if (type.kind == TYPE_ARRAY) {
        return type_array(parser->ir, with_order(parser, *type.element, order), type.length);
    }
    type.order = type.kind == TYPE_MATRIX ? order : ORDER_DEFAULT;
    return type;
}

struct declarator parse_specifiers(struct parser *parser)
{
    struct declarator shared = {parse_modifiers(parser)};
    if (!parse_type(parser, &shared.type)) {
        if (parser->token->kind == TOKEN_WORD) {
            builder_fail(parser->ir, "there is no type '%s'", parse_name(parser).token->text);
        }
        parser_unexpected(parser, "a type");
    }
    shared.type = parse_lengths(parser, shared.type);
    if (parser_sees(parser, "const") && parser->token->next->kind == TOKEN_WORD) {
        shared.modifiers |= parse_modifiers(parser);
    }
    if (shared.modifiers & (MODIFIER_ROW_MAJOR | MODIFIER_COLUMN_MAJOR)) {
        shared.type =
            with_order(parser, shared.type,
                       shared.modifiers & MODIFIER_ROW_MAJOR ? ORDER_ROWS : ORDER_COLUMNS);
    }
    return shared;
}

struct type parse_lengths(struct parser *parser, struct type element)
{
    if (!parser_accept(parser, "[")) {
        return element;
    }
    int64_t length = 0;
    if (!parser_sees(parser, "]")) {
        length = parse_constant(parser, PRECEDENCE_TERNARY, "an array's length");
        if (length < 1 || length > INT32_MAX) {
            builder_fail(parser->ir, "an array cannot have %" PRId64 " elements", length);
        }
    }
    parser_expect(parser, "]");
    parser_descend(parser);
    element = parse_lengths(parser, element);
    parser->depth--;
    return type_array(parser->ir, element, (uint32_t)length);
}

static void close_arguments(struct parser *parser)
{
    if (!parser_sees(parser, ">>")) {
        parser_expect(parser, ">");
        return;
    }
    if (parser->is_half_read) {
        parser_take(parser);
    }
    parser->is_half_read = !parser->is_half_read;
}

struct type parse_type_argument(struct parser *parser)
{
    struct type type = parse_specifiers(parser).type;
    close_arguments(parser);
    return type;
}

static uint32_t parse_size(struct parser *parser)
{
    parser_expect(parser, ",");
    int64_t size = parse_constant(parser, PRECEDENCE_SUM, "a vector's or a matrix's size");
    if (size < 1 || size > 4) {
        builder_fail(parser->ir, "a vector or a matrix has 1 to 4 columns, not %" PRId64, size);
    }
    return (uint32_t)size;
}

// What follows `vector` or `matrix`.
static struct type parse_shape(struct parser *parser, bool is_matrix)
{
    if (!parser_accept(parser, "<")) {
        return is_matrix ? type_matrix(BASE_FLOAT, 4, 4) : type_vector(BASE_FLOAT, 4);
    }
    struct type scalar = parse_specifiers(parser).type;
    if (scalar.kind != TYPE_SCALAR) {
        builder_fail(parser->ir, "a vector or a matrix is made of scalars, not of %s",
                     type_name(parser->ir, scalar));
    }
    uint32_t first = parse_size(parser);
    struct type type = is_matrix ? type_matrix(scalar.base, first, parse_size(parser))
                                 : type_vector(scalar.base, first);
    close_arguments(parser);
    return type;
}

// What follows the name of a resource's type.
static struct type parse_element(struct parser *parser, struct type resource)
{
    struct builder *ir = parser->ir;
    enum resource_class class = resource.resource->class;
    struct type *element = arena_allocate(parser->arena, 1, sizeof *element);
    *element = type_vector(BASE_FLOAT, 4);
    if (class == CLASS_BYTES || class == CLASS_SAMPLER) {
        return resource;
    }
    if (parser_accept(parser, "<")) {
        *element = parse_specifiers(parser).type;
        if (parser_accept(parser, ",")) {
            parse_constant(parser, PRECEDENCE_SUM, "a count of samples");
        }
        close_arguments(parser);
    } else if (class != CLASS_TEXTURE && class != CLASS_GRAPHICS) {
        builder_fail(ir, "%s needs the type of its elements, as in %s<float>",
                     resource.resource->name, resource.resource->name);
    }
    uint32_t count = type_component_count(*element);
    bool holds_resources = type_resource_count(*element) || element->kind == TYPE_IGNORED;
    if (class != CLASS_GRAPHICS &&
        (count == 0 || holds_resources || (class == CLASS_TEXTURE && count > 4))) {
        builder_fail(ir, "%s cannot hold %s", resource.resource->name, type_name(ir, *element));
    }
    resource.element = element;
    return resource;
}

static void inherit(struct parser *parser, struct record *record)
{
    struct type parent = parse_specifiers(parser).type;
    if (parent.kind != TYPE_STRUCT || !parent.record->is_complete) {
        builder_fail(parser->ir, "a struct cannot inherit from %s", type_name(parser->ir, parent));
    }
    if (record->parent && record->members.count && parent.record->members.count) {
        builder_fail(parser->ir, "%s inherits members from two structs", record->name);
    }
    if (record->members.count == 0) {
        record->parent = parent.record;
        record->scope->inherited = parent.record->scope;
    }
    for (size_t i = 0; i < parent.record->members.count; i++) {
        type_add_member(parser->ir, record, parent.record->members.items[i]);
    }
}

static struct type declare_struct(struct parser *parser, const struct token *name)
{
    struct record *record = arena_allocate(parser->arena, 1, sizeof *record);
    record->name = name ? name->text : "an unnamed struct";
    record->scope = scope_open(parser);
    record->scope->record = record;
    scope_close(parser);
    struct type type = {TYPE_STRUCT, .record = record};
    if (name) {
        struct symbol *symbol = scope_add(parser, name->text, SYMBOL_TYPE);
        symbol->type = type;
        symbol->inner = record->scope;
    }
    return type;
}

// What follows `struct`: a definition, or the name of one.
static struct type parse_struct(struct parser *parser)
{
    struct name name = parser->token->kind == TOKEN_WORD ? parse_name(parser) : (struct name){0};
    bool is_definition = !name.token || parser_sees(parser, "{") || parser_sees(parser, ":");
    name.is_qualified |= is_definition; // a definition hides those of outer scopes
    const struct symbol *known = name.token ? scope_lookup(parser, name, SYMBOL_TYPE) : NULL;
    struct type type = known ? known->type : declare_struct(parser, name.token);
    if (!is_definition) {
        return type;
    }
    if (type.kind != TYPE_STRUCT || type.record->is_complete || type.record->is_open) {
        builder_fail(parser->ir, "%s is defined twice", type_name(parser->ir, type));
    }
    type.record->is_open = true;
    for (const char *before = ":"; parser_accept(parser, before); before = ",") {
        inherit(parser, type.record);
    }
    parser_expect(parser, "{");
    struct scope *outer = parser->scope;
    parser->scope = type.record->scope;
    while (!parser_accept(parser, "}")) {
        parse_declaration(parser);
    }
    parser->scope = outer;
    type.record->is_complete = true;
    return type;
}

// An enum is its integer type, and its names are constants.
static struct type parse_enum(struct parser *parser)
{
    bool is_scoped = parser_accept(parser, "class") || parser_accept(parser, "struct");
    const struct token *name = parser->token->kind == TOKEN_WORD ? parser_take(parser) : NULL;
    struct type type =
        parser_accept(parser, ":") ? parse_specifiers(parser).type : type_scalar(BASE_INT);
    struct symbol *symbol = scope_add(parser, name ? name->text : "", SYMBOL_TYPE);
    symbol->type = type;
    symbol->inner = scope_open(parser);
    parser_expect(parser, "{");
    for (uint64_t number = 0; !parser_accept(parser, "}"); number++) {
        const char *word = parser_word(parser)->text;
        if (parser_accept(parser, "=")) {
            number = (uint64_t)parse_constant(parser, PRECEDENCE_TERNARY, "an enum's value");
        }
        struct hlsl_value value =
            value_convert(parser->ir, value_integer(parser->ir, BASE_INT64, number), type);
        scope_add(parser, word, SYMBOL_VALUE)->value = value;
        scope_close(parser);
        if (!is_scoped && !scope_find(parser, parser->scope, word, SYMBOL_VALUE, NULL)) {
            struct symbol *outside = scope_add(parser, word, SYMBOL_VALUE);
            outside->value = value;
            outside->may_be_redeclared = true;
        }
        parser->scope = symbol->inner;
        if (!parser_sees(parser, "}")) {
            parser_expect(parser, ",");
        }
    }
    scope_close(parser);
    return type;
}

// What follows `unsigned`.
static struct type parse_unsigned(struct parser *parser)
{
    struct type type;
    const struct token *next = parser->token;
    if (!parse_type(parser, &type) || !type_is_numeric(type)) {
        parser->token = next;
        return type_scalar(BASE_UINT);
    }
    if (base_is_float(type.base) || type.base == BASE_BOOL) {
        builder_fail(parser->ir, "%s cannot be unsigned", type_name(parser->ir, type));
    }
    return type_with_base(type, base_unsigned(type.base));
}

static bool parse_named_type(struct parser *parser, struct type *type)
{
    struct name name = parse_name(parser);
    const char *word = name.token->text;

    // A variable may have a type's name, such as `matrix`. A word after it tells the two apart.
    unsigned kinds = parser->token->kind == TOKEN_WORD ? SYMBOL_TYPE : SYMBOL_ANY;
    const struct symbol *symbol = scope_lookup(parser, name, kinds);
    if (symbol || name.is_qualified) {
        *type = symbol ? symbol->type : (struct type){0};
        return symbol && symbol->kind == SYMBOL_TYPE;
    }
    if (strcasecmp(word, "vector") == 0 || strcasecmp(word, "matrix") == 0) {
        *type = parse_shape(parser, strcasecmp(word, "matrix") == 0);
    } else if (token_is(name.token, "unsigned")) {
        *type = parse_unsigned(parser);
    } else if (!type_from_name(word, type)) {
        return false;
    } else if (type->kind == TYPE_RESOURCE) {
        *type = parse_element(parser, *type);
    }
    return true;
}

bool parse_type(struct parser *parser, struct type *type)
{
    const struct token *first = parser->token;
    if (first->kind != TOKEN_WORD && !token_is(first, "::")) {
        return false;
    }
    parser_descend(parser);
    bool is_type = true;
    bool may_be_keyword = first->next->kind == TOKEN_WORD || token_is(first->next, "{");
    if (may_be_keyword && token_in(first, "struct class interface enum")) {
        *type = token_is(parser_take(parser), "enum") ? parse_enum(parser) : parse_struct(parser);
    } else if (!parse_named_type(parser, type)) {
        parser->token = first;
        is_type = false;
    } else if (type->kind == TYPE_MATRIX && type->order == ORDER_DEFAULT) {
        type->order = first->matrix_order;
    }
    parser->depth--;
    return is_type;
}

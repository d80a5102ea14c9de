// Reads declarations: of variables, members, types, cbuffers and namespaces.
#include "server/compile/hlsl/parse/parser.h"

#include <strings.h>

// Attributes are not case-sensitive. Those of other stages and compilers are ignored.
static void read_attribute(struct parser *parser, struct attributes *attributes)
{
    const char *name = parser->token->text;
    parser_skip(parser);
    const struct token *arguments = parser_sees(parser, "(") ? parser->token : NULL;
    if (strcasecmp(name, "numthreads") == 0) {
        attributes->numthreads = arguments;
    } else if (strcasecmp(name, "unroll") == 0) {
        attributes->loop = SpvLoopControlUnrollMask;
        attributes->unroll = arguments && !token_is(arguments->next, ")") ? arguments : NULL;
    } else if (strcasecmp(name, "loop") == 0) {
        attributes->loop = SpvLoopControlDontUnrollMask;
    } else if (strcasecmp(name, "branch") == 0) {
        attributes->selection = SpvSelectionControlDontFlattenMask;
    } else if (strcasecmp(name, "flatten") == 0) {
        attributes->selection = SpvSelectionControlFlattenMask;
    } else if (strcasecmp(name, "WaveSize") == 0) {
        builder_warn(parser->ir, "[WaveSize] is ignored: see WaveGetLaneCount() for the device's");
    }
}

struct attributes parse_attributes(struct parser *parser)
{
    struct attributes attributes = {0};
    while (parser_accept(parser, "[")) {
        while (!parser_accept(parser, "]")) {
            read_attribute(parser, &attributes);
        }
    }
    return attributes;
}

static void skip_past(struct parser *parser, const char *last)
{
    while (!parser_accept(parser, last)) {
        if (token_in(parser->token, ") ] }")) {
            parser_unexpected(parser, arena_print(parser->arena, "'%s'", last));
        }
        parser_skip(parser);
    }
}

// Registers are ignored, since resources bind by name.
void parse_semantics(struct parser *parser, struct declarator *declarator)
{
    while (parser_accept(parser, ":")) {
        if (parser->token->kind == TOKEN_NUMBER) {
            int64_t count = parse_constant(parser, PRECEDENCE_TERNARY, "a bit field's width");
            struct type type = declarator->type;
            if (!parser->scope->record || type.kind != TYPE_SCALAR || base_is_float(type.base) ||
                type.base == BASE_BOOL || count < 1 || count > base_width(type.base)) {
                builder_fail(parser->ir, "a bit field is a member that is part of an integer");
            }
            declarator->bit_count = (uint32_t)count;
            return;
        }
        const struct token *word = parser_word(parser);
        if (!parser_sees(parser, "(")) {
            declarator->semantic = word;
            continue;
        }
        if (token_is(word, "packoffset")) {
            declarator->packoffset = parser->token->next;
        }
        parser_skip(parser);
    }
    if (parser_accept(parser, "<")) { // annotations, which only the effects framework reads
        skip_past(parser, ">");
    }
}

void parse_declarator(struct parser *parser, struct declarator *declarator)
{
    declarator->type = parse_lengths(parser, declarator->type);
    parse_semantics(parser, declarator);
}

static void declare_type(struct parser *parser, struct declarator declarator)
{
    struct symbol *symbol = scope_add(parser, declarator.name->text, SYMBOL_TYPE);
    symbol->type = declarator.type;
    symbol->inner = declarator.type.kind == TYPE_STRUCT ? declarator.type.record->scope : NULL;
}

static void declare_member(struct parser *parser, struct declarator declarator)
{
    struct record *record = parser->scope->record;
    const char *name = declarator.name->text;
    struct name inherited = {declarator.name, parser->scope->inherited, true};
    const struct symbol *hidden = scope_lookup(parser, inherited, SYMBOL_MEMBER);
    if (hidden) { // a client needs a name for each
        record->members.items[hidden->member].name =
            arena_print(parser->arena, "%s::%s", hidden->scope->record->name, name);
    }
    // A bit field shares the integer of the one before it, if that is as wide and has room.
    enum base base = declarator.type.base;
    bool shares =
        declarator.bit_count && declarator.bit_count <= record->free_bits &&
        base_width(record->members.items[record->members.count - 1].type.base) == base_width(base);
    if (!shares) {
        type_add_member(parser->ir, record,
                        (struct member){name, declarator.type, declarator.semantic});
        record->free_bits = declarator.bit_count ? base_width(base) : 0;
    }
    struct symbol *symbol = scope_add(parser, name, SYMBOL_MEMBER);
    symbol->member = (uint32_t)record->members.count - 1;
    symbol->bits =
        (struct bit_field){base, base_width(base) - record->free_bits, declarator.bit_count};
    record->free_bits -= declarator.bit_count;
}

// Skips what a uniform is given in the source, which only the effects framework reads.
static void skip_uniform_value(struct parser *parser, struct declarator declarator)
{
    if (!parser_sees(parser, "=") && !parser_sees(parser, "{")) {
        return;
    }
    if (type_resource_count(declarator.type)) {
        builder_warn(parser->ir, "a sampler's state in the source is ignored, as in Direct3D 11");
    } else if (type_component_count(declarator.type) && declarator.type.kind != TYPE_IGNORED) {
        builder_warn(parser->ir,
                     arena_print(parser->arena,
                                 "'%s' is a parameter, so its initial value is ignored, as in "
                                 "Direct3D: set it, or declare it static",
                                 declarator.name->text));
    }
    while (!parser_sees(parser, ",") && !parser_sees(parser, ";")) {
        parser_skip(parser);
    }
}

static void declare_uniform(struct parser *parser, struct declarator declarator)
{
    const struct token *equals = parser->token;
    if (declarator.type.kind == TYPE_ARRAY && !declarator.type.length &&
        parser_accept(parser, "=")) {
        declarator.type = parse_initial_value(parser, declarator.type).type;
        parser->token = equals;
    }
    skip_uniform_value(parser, declarator);
    parser->ir->at = declarator.name;
    struct hlsl_value value = uniform_declare(parser, declarator);
    scope_add(parser, declarator.name->text, SYMBOL_VALUE)->value = value;
}

static void declare(struct parser *parser, struct declarator declarator, struct name name)
{
    bool is_own = declarator.modifiers & (MODIFIER_STATIC | MODIFIER_GROUPSHARED);
    if (declarator.modifiers & MODIFIER_TYPEDEF) {
        declare_type(parser, declarator);
    } else if (name.is_qualified) { // gives a static member its value
        struct scope *outer = parser->scope;
        parser->scope = name.scope;
        declarator.modifiers |= MODIFIER_STATIC;
        variable_declare(parser, declarator);
        parser->scope = outer;
    } else if (parser->scope->record && !is_own) {
        declare_member(parser, declarator);
    } else if (parser->frame || is_own) {
        variable_declare(parser, declarator);
    } else {
        declare_uniform(parser, declarator);
    }
}

static void parse_declarations_in_braces(struct parser *parser)
{
    parser_descend(parser);
    parser_expect(parser, "{");
    while (!parser_accept(parser, "}")) {
        parse_declaration(parser);
    }
    parser->depth--;
}

static void parse_cbuffer(struct parser *parser)
{
    struct block *outer = parser->block;
    struct block *block = arena_allocate(parser->arena, 1, sizeof *block);
    const char *name = parser_word(parser)->text;
    parse_semantics(parser, &(struct declarator){0});
    cbuffer_begin(parser, block, name);
    parser->block = block;
    parse_declarations_in_braces(parser);
    parser->block = outer;
    cbuffer_end(parser, block);
}

static void parse_namespace(struct parser *parser)
{
    const char *name = parser_word(parser)->text;
    struct symbol *symbol = scope_find(parser, parser->scope, name, SYMBOL_NAMESPACE, NULL);
    if (!symbol) {
        symbol = scope_add(parser, name, SYMBOL_NAMESPACE);
        symbol->inner = scope_open(parser);
    }
    parser->scope = symbol->inner;
    parse_declarations_in_braces(parser);
    scope_close(parser);
}

// `using Name = type;` or `using namespace Name;`
static void parse_using(struct parser *parser)
{
    if (parser_accept(parser, "namespace")) {
        struct name name = parse_name(parser);
        const struct symbol *used = scope_lookup(parser, name, SYMBOL_NAMESPACE);
        if (!used) {
            builder_fail(parser->ir, "there is no namespace '%s'", name.token->text);
        }
        scope_use(parser, used->inner);
    } else {
        const struct token *name = parser_word(parser);
        parser_expect(parser, "=");
        declare_type(parser,
                     (struct declarator){.type = parse_specifiers(parser).type, .name = name});
    }
    parser_expect(parser, ";");
}

// False unless the declaration starts with a keyword that has a form of its own.
static bool parse_keyword_declaration(struct parser *parser)
{
    const struct token *first = parser->token;
    bool is_named = first->next->kind == TOKEN_WORD;
    if (token_in(first, "cbuffer tbuffer") && !parser->frame && !parser->scope->record) {
        parser_take(parser);
        parse_cbuffer(parser);
    } else if (is_named && !parser->frame && parser_accept(parser, "namespace")) {
        parse_namespace(parser);
    } else if (is_named && parser_accept(parser, "using")) {
        parse_using(parser);
    } else if (!parser->frame && (token_in(first, "technique10 technique11 fxgroup") ||
                                  strcasecmp(first->text, "technique") == 0)) {
        while (!parser_sees(parser, "{")) {
            parser_skip(parser);
        }
        parser_skip(parser);
    } else if (token_is(first->next, "<") && parser_accept(parser, "template")) {
        builder_fail(parser->ir, "templates are not supported: write an overload for each type");
    } else {
        return parser_accept(parser, ";");
    }
    return true;
}

void parse_declaration(struct parser *parser)
{
    struct attributes attributes = parse_attributes(parser);
    if (parse_keyword_declaration(parser)) {
        return;
    }
    if (token_in(parser->token, "static inline") && token_is(parser->token->next, "[")) {
        parser_take(parser);
        attributes = parse_attributes(parser);
    }
    struct declarator shared = parse_specifiers(parser);
    parser->ir->is_precise |=
        shared.modifiers & MODIFIER_PRECISE && !parser->ir->routine->is_unreachable;
    for (bool is_first = true; !parser_accept(parser, ";"); is_first = false) {
        if (!is_first && !parser_accept(parser, ",")) {
            parser_unexpected(parser, "';'");
        }
        struct name name = parse_name(parser);
        if (is_first && (parser_sees(parser, "(") || token_is(name.token, "operator"))) {
            parse_function(parser, shared, name, attributes);
            return;
        }
        struct declarator declarator = shared;
        declarator.name = name.token;
        parse_declarator(parser, &declarator);
        declare(parser, declarator, name);
    }
}

bool parser_sees_declaration(struct parser *parser)
{
    const struct token *first = parser->token;
    if (first->kind == TOKEN_WORD &&
        (first->next->kind == TOKEN_WORD || token_in(first, "struct enum"))) {
        return true;
    }
    struct type type;
    bool is_declaration = parse_type(parser, &type) && !parser_sees(parser, "(");
    parser->token = first;
    return is_declaration;
}

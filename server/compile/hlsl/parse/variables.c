// Declares local, static and groupshared variables, and reads initial values.
#include "server/compile/hlsl/parse/parser.h"

// HLSL ignores the inner braces of a list, and takes its items apart into their components.
// Returns whether the list had any.
static bool parse_list(struct parser *parser, value_list *components)
{
    bool is_nested = false;
    parser_expect(parser, "{");
    while (!parser_accept(parser, "}")) {
        if (parser_sees(parser, "{")) {
            is_nested = true;
            parse_list(parser, components);
        } else {
            value_flatten(parser->ir, place_load(parser->ir, parse_assignment(parser)), components);
        }
        if (!parser_sees(parser, "}")) {
            parser_expect(parser, ",");
        }
    }
    return is_nested;
}

struct hlsl_value parse_initial_value(struct parser *parser, struct type type)
{
    struct builder *ir = parser->ir;
    if (!parser_sees(parser, "{")) {
        struct hlsl_value value = place_load(ir, parse_assignment(parser));
        return value_convert(ir, value, type_sized_like(type, value.type));
    }
    value_list components = {0};
    bool is_nested = parse_list(parser, &components);
    if (type.kind == TYPE_ARRAY && !type.length) {
        size_t each = type_component_count(*type.element);
        type = type_array(ir, *type.element, each ? (uint32_t)(components.count / each) : 0);
    }
    size_t wanted = type_component_count(type);
    if (components.count == 1 && type_is_numeric(type)) {
        return value_convert(ir, components.items[0], type);
    }
    if (components.count != wanted) {
        const char *sentence = arena_print(ir->arena, "%s takes %zu values, and this list has %zu",
                                           type_name(ir, type), wanted, components.count);
        if (components.count > wanted || is_nested || type_resource_count(type)) {
            builder_fail(ir, "%s", sentence);
        }
        builder_warn(ir, arena_print(ir->arena, "%s: the rest are zero", sentence));
    }
    builder_spend(ir, 4 * wanted);
    while (components.count < wanted) {
        *arena_push(ir->arena, &components) = value_integer(ir, BASE_INT, 0);
    }
    return value_build(ir, type, components.items);
}

// A static variable starts at zero, and gets its initial value where it is declared.
static struct hlsl_value declare_static(struct parser *parser, struct type type, const char *name,
                                        struct hlsl_value initial)
{
    struct builder *ir = parser->ir;
    bool is_known = initial.id && builder_is_constant(ir, initial.id) && !initial.choices;
    uint32_t start = is_known ? initial.id : value_zero(ir, type).id;
    struct hlsl_value variable = place_declare(ir, type, SpvStorageClassPrivate, start, name);
    if (initial.id && !is_known) {
        place_store(ir, variable, initial);
    }
    return variable;
}

static struct static_local *find_static_local(const struct function *function,
                                              const struct token *name)
{
    for (size_t i = 0; i < function->statics.count; i++) {
        if (function->statics.items[i].name == name) {
            return &function->statics.items[i];
        }
    }
    return NULL;
}

// All instances of a function share its static variable, which is set the first time only.
static struct hlsl_value declare_static_local(struct parser *parser, struct declarator declarator,
                                              struct hlsl_value initial)
{
    struct builder *ir = parser->ir;
    struct function *function = parser->frame->function;
    bool is_known = !initial.id || (builder_is_constant(ir, initial.id) && !initial.choices);
    struct static_local *local = find_static_local(function, declarator.name);
    if (!local || !type_equal(local->value.type, declarator.type)) {
        local = arena_push(ir->arena, &function->statics);
        local->name = declarator.name;
        local->value = declare_static(parser, declarator.type, declarator.name->text,
                                      is_known ? initial : (struct hlsl_value){0});
        local->is_set =
            declare_static(parser, type_scalar(BASE_BOOL), NULL, (struct hlsl_value){0});
    }
    if (!is_known) {
        struct hlsl_value yes = value_integer(ir, BASE_BOOL, 1);
        uint32_t end = code_begin_if(ir, EMIT(ir, SpvOpLogicalNot, layout_value_type(ir, yes.type),
                                              place_load(ir, local->is_set).id));
        local->value.place->variable->is_const = false;
        place_store(ir, local->value, initial);
        place_store(ir, local->is_set, yes);
        code_end_if(ir, end);
    }
    return local->value;
}

static struct hlsl_value make_variable(struct parser *parser, struct declarator declarator,
                                       struct hlsl_value initial)
{
    struct builder *ir = parser->ir;
    const char *name = declarator.name->text;
    if (declarator.modifiers & MODIFIER_GROUPSHARED) {
        if (parser->frame || type_resource_count(declarator.type)) {
            builder_fail(ir, "groupshared '%s' must be a global, and hold only numbers", name);
        }
        if (initial.id) {
            builder_warn(ir, "a groupshared variable's initial value is ignored, as in Direct3D");
        }
        return place_declare(ir, declarator.type, SpvStorageClassWorkgroup, 0, name);
    }
    if (declarator.modifiers & MODIFIER_STATIC) {
        return parser->frame ? declare_static_local(parser, declarator, initial)
                             : declare_static(parser, declarator.type, name, initial);
    }
    struct hlsl_value variable =
        place_declare(ir, declarator.type, SpvStorageClassFunction, 0, name);
    if (initial.id) {
        place_store(ir, variable, initial);
    }
    return variable;
}

// The id of a variable's value if that is a constant which never changes, or else 0.
static uint32_t lasting_value(struct parser *parser, struct declarator declarator,
                              struct hlsl_value variable, uint32_t initial)
{
    bool is_shared = declarator.modifiers & MODIFIER_GROUPSHARED ||
                     (declarator.modifiers & MODIFIER_STATIC && parser->frame);
    if (!initial || variable.type.kind != TYPE_SCALAR || is_shared ||
        parser->ir->routine->is_unreachable) {
        return 0;
    }
    enum assumption assumption = ASSUMES_NOTHING;
    if (builder_is_constant(parser->ir, initial) && !assignments_include(parser, declarator.name)) {
        assumption =
            parser->hindsight->knows_assignments ? ASSUMES_UNASSIGNED : COULD_ASSUME_UNASSIGNED;
    }
    assignments_watch(parser, declarator.name, variable, assumption);
    return assumption == ASSUMES_UNASSIGNED ? initial : 0;
}

void variable_declare(struct parser *parser, struct declarator declarator)
{
    struct builder *ir = parser->ir;
    if (parser_sees(parser, "{")) { // a sampler's state
        parser_skip(parser);
    }
    struct hlsl_value value = {0};
    if (parser_accept(parser, "=")) {
        value = parse_initial_value(parser, declarator.type);
        declarator.type = value.type;
    }
    ir->at = declarator.name;
    bool is_const = declarator.modifiers & MODIFIER_CONST;
    bool awaits_value = parser->scope->record && !value.id;
    if (is_const && value.id && builder_is_constant(ir, value.id)) {
        value.name = declarator.name->text;
    } else {
        uint32_t initial = value.id;
        value = make_variable(parser, declarator, value);
        value.id = lasting_value(parser, declarator, value, initial);
        value.place->variable->is_const = is_const;
    }
    bool is_in_for = parser->frame && parser->frame->is_in_for;
    struct symbol *old =
        scope_find(parser, parser->scope, declarator.name->text, SYMBOL_VALUE, NULL);
    if (old && is_in_for) {
        old->may_be_redeclared = true;
    }
    struct symbol *symbol = scope_add(parser, declarator.name->text, SYMBOL_VALUE);
    symbol->value = value;
    symbol->may_be_redeclared |= awaits_value || is_in_for;
}

// Declares what the client supplies: resources, and the members of cbuffers and of $Globals.
#include <ctype.h>
#include <stdlib.h>

#include "server/compile/hlsl/parse/parser.h"

enum {
    MOST_REGISTERS = 4096 // of a cbuffer
};

void cbuffer_begin(struct parser *parser, struct block *block, const char *name)
{
    block->name = name;
    block->variable = builder_make(parser->ir, SpvOpVariable, builder_uint_type(parser->ir),
                                   OPERANDS(LITERAL(SpvStorageClassUniform)));
    if (block != &parser->globals) {
        block->number = parser->binding_count++;
        *arena_push(parser->arena, &parser->cbuffers) = block;
        *arena_push(parser->arena, &parser->client_names) = name;
    }
}

void cbuffer_end(struct parser *parser, struct block *block)
{
    struct builder *ir = parser->ir;
    uint32_t type = layout_struct(ir, &block->record, PACKING_REGISTERS, block->offsets.items);
    builder_name(ir, type, WHOLE, block->name);
    DECORATE(ir, type, LITERAL(SpvDecorationBlock));
    block->variable->instruction.type = builder_pointer_type(ir, SpvStorageClassUniform, type);
    *arena_push(ir->arena, &ir->globals) = block->variable;

    // A client may set the members of a struct that the kernel does not use, and only reflection
    // knows their names.
    if (block->has_struct) {
        *arena_push(ir->arena, &ir->kept) = block->variable;
    }
}

// Reads `c2` or `c2.y`.
static uint32_t read_packoffset(struct builder *ir, const struct token *token)
{
    char *end = NULL;
    unsigned long index = tolower((unsigned char)token->text[0]) == 'c'
                              ? strtoul(token->text + 1, &end, 10)
                              : MOST_REGISTERS;
    const char *letter = token_is(token->next, ".") ? token->next->next->text : "x";
    const char *letters = "xyzwrgba";
    const char *found = *letter && !letter[1] ? strchr(letters, *letter) : NULL;
    if (index >= MOST_REGISTERS || *end || !found) {
        builder_fail(ir, "packoffset needs a register, such as c2 or c2.y");
    }
    return (uint32_t)index * REGISTER_BYTES + (uint32_t)(found - letters) % 4 * 4;
}

static uint32_t choose_offset(struct builder *ir, const struct block *block,
                              struct declarator declarator)
{
    if (!declarator.packoffset) {
        return layout_align(ir, declarator.type, PACKING_REGISTERS, block->end);
    }
    uint32_t offset = read_packoffset(ir, declarator.packoffset);
    uint32_t end = offset + layout_size(ir, declarator.type, PACKING_REGISTERS);
    if (layout_align(ir, declarator.type, PACKING_REGISTERS, offset) != offset) {
        builder_fail(ir, "%s cannot start at this packoffset", type_name(ir, declarator.type));
    }
    builder_spend(ir, block->offsets.count);
    for (size_t i = 0; i < block->offsets.count; i++) {
        const struct member *other = &block->record.members.items[i];
        uint32_t start = block->offsets.items[i];
        if (start < end && offset < start + layout_size(ir, other->type, PACKING_REGISTERS)) {
            builder_fail(ir, "'%s' overlaps '%s'", declarator.name->text, other->name);
        }
    }
    return offset;
}

static struct type innermost(struct type type)
{
    return type.kind == TYPE_ARRAY ? innermost(*type.element) : type;
}

static struct hlsl_value add_to_block(struct parser *parser, struct declarator declarator)
{
    struct builder *ir = parser->ir;
    struct block *block = parser->block;
    struct member member = {declarator.name->text, declarator.type};
    uint32_t offset = choose_offset(ir, block, declarator);
    uint32_t end = offset + layout_size(ir, member.type, PACKING_REGISTERS);
    uint32_t index = (uint32_t)block->offsets.count;
    type_add_member(ir, &block->record, member);
    *arena_push(ir->arena, &block->offsets) = offset;
    block->end = end > block->end ? end : block->end;
    block->has_struct |= innermost(member.type).kind == TYPE_STRUCT;
    *arena_push(ir->arena, &parser->client_names) = member.name;
    return place_of_uniform(ir, member, block->variable->instruction.id, index);
}

static struct hlsl_value add_binding(struct parser *parser, struct type type, const char *name,
                                     bool is_coherent)
{
    struct builder *ir = parser->ir;
    enum resource_class class = type.resource->class;
    struct binding *binding = arena_allocate(ir->arena, 1, sizeof *binding);
    *binding = (struct binding){name, type, parser->binding_count, is_coherent};
    parser->binding_count += class == CLASS_APPEND || class == CLASS_CONSUME ? 2 : 1;
    *arena_push(ir->arena, &parser->bindings) = binding;
    *arena_push(ir->arena, &parser->client_names) = name;
    if (class == CLASS_CONSTANTS) { // as for a block with a struct
        *arena_push(ir->arena, &ir->kept) = builder_node(ir, binding_variable(ir, binding));
    }
    struct hlsl_value value = {type, builder_uint(ir, binding->number),
                               .choices = value_new_choices(ir, type)};
    *value.choices = choice_of(ir, binding);
    return value;
}

// Loads a uniform, with a new binding for each resource in it. `data` has no place if it has none.
static struct hlsl_value load_with_bindings(struct parser *parser, struct hlsl_value data,
                                            const char *name, bool is_coherent)
{
    struct builder *ir = parser->ir;
    struct type type = data.type;
    if (type.kind == TYPE_RESOURCE) {
        return add_binding(parser, type, name, is_coherent);
    }
    if (type_resource_count(type) == 0) {
        return layout_has_data(type) ? place_load(ir, data) : value_zero(ir, type);
    }
    struct hlsl_value *parts = arena_allocate(ir->arena, type_count_parts(type), sizeof *parts);
    for (uint32_t i = 0; i < type_count_parts(type); i++) {
        struct hlsl_value part = {type_of_part(type, i)};
        bool is_struct = type.kind == TYPE_STRUCT;
        if (layout_has_data(part.type)) {
            part = is_struct ? place_member(ir, data, i)
                             : place_index(ir, data, value_integer(ir, BASE_UINT, i));
        }
        const char *path =
            is_struct ? arena_print(ir->arena, "%s.%s", name, type.record->members.items[i].name)
                      : arena_print(ir->arena, "%s[%u]", name, i);
        parts[i] = load_with_bindings(parser, part, path, is_coherent);
    }
    return value_compose(ir, type, parts);
}

struct hlsl_value uniform_declare(struct parser *parser, struct declarator declarator)
{
    struct builder *ir = parser->ir;
    struct type type = declarator.type;
    const char *name = declarator.name->text;
    if (type.kind == TYPE_VOID || (type.kind == TYPE_ARRAY && !type.length)) {
        builder_fail(ir, "'%s' needs a type of known size, not %s", name, type_name(ir, type));
    }
    if (innermost(type).kind == TYPE_IGNORED) {
        return value_zero(ir, type);
    }
    struct hlsl_value data =
        layout_has_data(type) ? add_to_block(parser, declarator) : value_of(type, 0);
    if (data.place && !type_resource_count(type) && !assignments_include(parser, declarator.name)) {
        assignments_watch(parser, declarator.name, data, ASSUMES_UNASSIGNED);
        return data;
    }
    struct hlsl_value whole =
        load_with_bindings(parser, data, name, declarator.modifiers & MODIFIER_COHERENT);
    if (!data.place) {
        return whole;
    }
    struct hlsl_value copy = place_declare(ir, type, SpvStorageClassPrivate, 0, name);
    place_store(ir, copy, whole);
    return copy;
}

static void set_binding(struct builder *ir, uint32_t variable, uint32_t number)
{
    if (variable) {
        DECORATE(ir, variable, LITERAL(SpvDecorationDescriptorSet), LITERAL(0));
        DECORATE(ir, variable, LITERAL(SpvDecorationBinding), LITERAL(number));
    }
}

// Clients may use these numbers as names. $Globals is first if there is one, and the rest follow in
// the order of declaration.
void uniforms_bind(struct parser *parser)
{
    struct builder *ir = parser->ir;
    uint32_t first = parser->globals.offsets.count > 0;
    set_binding(ir, parser->globals.variable->instruction.id, 0);
    for (size_t i = 0; i < parser->cbuffers.count; i++) {
        const struct block *block = parser->cbuffers.items[i];
        set_binding(ir, block->variable->instruction.id, first + block->number);
    }
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const struct binding *binding = parser->bindings.items[i];
        for (size_t j = 0; j < COUNT_OF(binding->variables); j++) {
            set_binding(ir, binding->variables[j], first + binding->number);
        }
        set_binding(ir, binding->counter, first + parser->binding_count + binding->number);
    }
}

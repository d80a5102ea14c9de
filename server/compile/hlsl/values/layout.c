// Gives HLSL's types their SPIR-V types, and their places in buffers by Direct3D's rules.
#include "server/compile/hlsl/values/layout.h"

#include "server/base/arithmetic.h"

bool layout_is_by_columns(struct type type, enum packing packing)
{
    return type.kind == TYPE_MATRIX && packing != PACKING_NONE && type.order != ORDER_ROWS;
}

bool layout_has_data(struct type type)
{
    return type_component_count(type) > type_resource_count(type);
}

// An array or a matrix, as the array that holds it.
struct sequence {
    struct type element;
    uint32_t length;
};

static struct sequence sequence_of(struct type type, enum packing packing)
{
    if (layout_is_by_columns(type, packing)) {
        return (struct sequence){type_vector(type.base, type.rows), type.columns};
    }
    return (struct sequence){type_of_part(type, 0), type_count_parts(type)};
}

static uint32_t alignment_of(struct builder *ir, struct type type, enum packing packing)
{
    if (type.kind == TYPE_STRUCT) {
        return layout_record(ir, type.record, packing)->alignment;
    }
    return type.kind == TYPE_ARRAY ? alignment_of(ir, *type.element, packing)
                                   : base_width(type.base) / 8;
}

uint32_t layout_stride(struct builder *ir, struct type element, enum packing packing)
{
    return (uint32_t)round_up(layout_size(ir, element, packing),
                              packing == PACKING_REGISTERS ? REGISTER_BYTES
                                                           : alignment_of(ir, element, packing));
}

uint32_t layout_size(struct builder *ir, struct type type, enum packing packing)
{
    if (!layout_has_data(type)) {
        return 0;
    }
    if (type.kind == TYPE_STRUCT) {
        return layout_record(ir, type.record, packing)->size;
    }
    if (type.kind != TYPE_ARRAY && type.kind != TYPE_MATRIX) {
        return type.columns * base_width(type.base) / 8;
    }
    struct sequence sequence = sequence_of(type, packing);
    uint32_t size = layout_size(ir, sequence.element, packing);
    uint32_t stride =
        packing == PACKING_REGISTERS ? (uint32_t)round_up(size, REGISTER_BYTES) : size;
    return (sequence.length - 1) * stride + size;
}

uint32_t layout_align(struct builder *ir, struct type type, enum packing packing, uint32_t offset)
{
    offset = (uint32_t)round_up(offset, alignment_of(ir, type, packing));
    bool starts_register =
        type.kind == TYPE_ARRAY || type.kind == TYPE_STRUCT ||
        offset % REGISTER_BYTES + layout_size(ir, type, packing) > REGISTER_BYTES;
    return packing == PACKING_REGISTERS && starts_register
               ? (uint32_t)round_up(offset, REGISTER_BYTES)
               : offset;
}

const struct record_layout *layout_record(struct builder *ir, struct record *record,
                                          enum packing packing)
{
    struct record_layout *layout = &record->layouts[packing];
    if (layout->offsets) {
        return layout;
    }
    if (!record->is_complete) {
        builder_fail(ir, "the members of %s are not known here", record->name);
    }
    layout->offsets = arena_allocate(ir->arena, record->members.count + 1, sizeof(uint32_t));
    layout->indices = arena_allocate(ir->arena, record->members.count + 1, sizeof(uint32_t));
    layout->alignment = 1;
    uint32_t kept = 0;
    for (size_t i = 0; i < record->members.count; i++) {
        struct type type = record->members.items[i].type;
        layout->indices[i] = kept;
        if (packing == PACKING_NONE) {
            kept++;
        } else if (layout_has_data(type)) {
            kept++;
            layout->offsets[i] = layout_align(ir, type, packing, layout->size);
            layout->size = layout->offsets[i] + layout_size(ir, type, packing);
            layout->alignment =
                (uint32_t)larger(layout->alignment, alignment_of(ir, type, packing));
        }
    }
    if (packing == PACKING_TIGHT) {
        layout->size = (uint32_t)round_up(layout->size, layout->alignment);
    }
    return layout;
}

uint32_t layout_struct(struct builder *ir, const struct record *record, enum packing packing,
                       const uint32_t *offsets)
{
    struct operand *types = arena_allocate(ir->arena, record->members.count + 1, sizeof *types);
    size_t *members = arena_allocate(ir->arena, record->members.count + 1, sizeof *members);
    uint32_t count = 0;
    for (size_t i = 0; i < record->members.count; i++) {
        if (packing == PACKING_NONE || layout_has_data(record->members.items[i].type)) {
            members[count] = i;
            types[count++] = ID(layout_type(ir, record->members.items[i].type, packing));
        }
    }
    uint32_t id = builder_global(ir, SpvOpTypeStruct, 0, types, count);
    for (uint32_t i = 0; i < count; i++) {
        builder_name(ir, id, i, record->members.items[members[i]].name);
        if (packing != PACKING_NONE) {
            builder_annotate(ir, SpvOpMemberDecorate,
                             OPERANDS(ID(id), LITERAL(i), LITERAL(SpvDecorationOffset),
                                      LITERAL(offsets[members[i]])));
        }
    }
    return id;
}

static uint32_t scalar_type(struct builder *ir, enum base base, enum packing packing)
{
    if (base == BASE_BOOL && packing == PACKING_NONE) {
        return builder_intern(ir, SpvOpTypeBool, 0, NULL, 0);
    }
    if (base_is_float(base)) {
        return builder_intern(ir, SpvOpTypeFloat, 0, OPERANDS(LITERAL(base_width(base))));
    }
    return builder_intern(
        ir, SpvOpTypeInt, 0,
        OPERANDS(LITERAL(base_width(base)), LITERAL(base == BASE_BOOL || base_is_signed(base))));
}

static uint32_t array_type(struct builder *ir, struct type type, enum packing packing)
{
    static const char *const orders[] = {NULL, "row_major", "column_major"}; // for reflection
    struct sequence sequence = sequence_of(type, packing);
    if (sequence.length == 0) {
        builder_fail(ir, "the length of %s is not known here", type_name(ir, type));
    }
    uint32_t element = layout_type(ir, sequence.element, packing);
    uint32_t length = builder_uint(ir, sequence.length);
    if (packing == PACKING_NONE) {
        return builder_intern(ir, SpvOpTypeArray, 0, OPERANDS(ID(element), ID(length)));
    }
    uint32_t stride = layout_stride(ir, sequence.element, packing);
    uint32_t order = type.kind == TYPE_MATRIX ? 1U + layout_is_by_columns(type, packing) : 0;
    size_t known = ir->globals.count;
    uint32_t id = builder_intern(
        ir, SpvOpTypeArray, 0, OPERANDS(ID(element), ID(length), LITERAL(stride), LITERAL(order)));
    if (ir->globals.count > known) {
        DECORATE(ir, id, LITERAL(SpvDecorationArrayStride), LITERAL(stride));
        ir->module->ids.items[id].hints.user_type = orders[order];
    }
    return id;
}

uint32_t layout_type(struct builder *ir, struct type type, enum packing packing)
{
    switch (type.kind) {
    case TYPE_VOID:
        return builder_intern(ir, SpvOpTypeVoid, 0, NULL, 0);
    case TYPE_SCALAR:
    case TYPE_VECTOR: {
        uint32_t scalar = scalar_type(ir, type.base, packing);
        return type.columns == 1 ? scalar
                                 : builder_intern(ir, SpvOpTypeVector, 0,
                                                  OPERANDS(ID(scalar), LITERAL(type.columns)));
    }
    case TYPE_MATRIX:
    case TYPE_ARRAY:
        return array_type(ir, type, packing);
    case TYPE_STRUCT: {
        struct record_layout *layout = &type.record->layouts[packing];
        if (!layout->id) {
            layout->id = layout_struct(ir, type.record, packing,
                                       layout_record(ir, type.record, packing)->offsets);
        }
        return layout->id;
    }
    default:
        return builder_uint_type(ir);
    }
}

uint32_t layout_value_type(struct builder *ir, struct type type)
{
    return layout_type(ir, type, PACKING_NONE);
}

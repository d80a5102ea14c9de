// Converts values from one type to another, as Direct3D does.
#include <math.h>

#include "server/compile/hlsl/values/value.h"

// A scalar or a vector with one scalar in each component.
static uint32_t splat(struct builder *ir, struct hlsl_value scalar, struct type shape)
{
    struct hlsl_value parts[] = {scalar, scalar, scalar, scalar};
    return value_compose(ir, type_with_base(shape, scalar.type.base), parts).id;
}

static uint32_t splat_real(struct builder *ir, struct type type, double real)
{
    return splat(ir, value_real(ir, type.base, real), type);
}

static uint32_t splat_integer(struct builder *ir, struct type type, uint64_t bits)
{
    return splat(ir, value_integer(ir, type.base, bits), type);
}

// Out of range gives the nearest integer, and NaN gives 0. Vulkan promises neither.
static uint32_t float_to_integer(struct builder *ir, struct hlsl_value value, struct type to)
{
    if (value.type.base == BASE_FLOAT16) {
        value = value_with_base(ir, value, BASE_FLOAT);
    }
    uint32_t real = layout_value_type(ir, value.type);
    uint32_t integer = layout_value_type(ir, to);
    uint32_t boolean = layout_value_type(ir, type_with_base(to, BASE_BOOL));
    bool is_signed = base_is_signed(to.base);
    uint32_t bits = base_width(to.base) - is_signed;
    double limit = ldexp(1, (int)bits);

    uint32_t lowest = splat_real(ir, value.type, is_signed ? -limit : 0);
    uint32_t is_inside = EMIT(ir, SpvOpFOrdGreaterThan, boolean, value.id, lowest);
    uint32_t raised = EMIT(ir, SpvOpSelect, real, is_inside, value.id, lowest);
    if (is_signed) {
        uint32_t is_nan = EMIT(ir, SpvOpIsNan, boolean, value.id);
        raised = EMIT(ir, SpvOpSelect, real, is_nan, builder_null(ir, real), raised);
    }
    uint32_t converted = EMIT(ir, is_signed ? SpvOpConvertFToS : SpvOpConvertFToU, integer, raised);
    uint32_t is_over =
        EMIT(ir, SpvOpFOrdGreaterThanEqual, boolean, value.id, splat_real(ir, value.type, limit));
    return EMIT(ir, SpvOpSelect, integer, is_over, splat_integer(ir, to, UINT64_MAX >> (64 - bits)),
                converted);
}

// The source's sign decides how it is extended, and OpUConvert must give an unsigned type.
static uint32_t resize_integer(struct builder *ir, struct hlsl_value value, struct type to)
{
    if (base_width(value.type.base) != base_width(to.base)) {
        bool is_signed = base_is_signed(value.type.base);
        uint32_t width = base_width(to.base);
        enum base base = width == 8    ? BASE_UINT8
                         : width == 16 ? BASE_UINT16
                         : width == 32 ? BASE_UINT
                                       : BASE_UINT64;
        struct type between = is_signed ? to : type_with_base(to, base);
        value = value_of(between, EMIT(ir, is_signed ? SpvOpSConvert : SpvOpUConvert,
                                       layout_value_type(ir, between), value.id));
    }
    return value_bitcast(ir, value, to).id;
}

// Of a scalar or a vector.
static uint32_t convert_components(struct builder *ir, struct hlsl_value value, struct type to)
{
    enum base from = value.type.base;
    uint32_t source = layout_value_type(ir, value.type);
    uint32_t target = layout_value_type(ir, to);
    if (source == target) {
        return value.id;
    }
    if (to.base == BASE_BOOL) {
        return EMIT(ir, base_is_float(from) ? SpvOpFUnordNotEqual : SpvOpINotEqual, target,
                    value.id, builder_null(ir, source));
    }
    if (from == BASE_BOOL) {
        uint32_t one = base_is_float(to.base) ? splat_real(ir, to, 1) : splat_integer(ir, to, 1);
        return EMIT(ir, SpvOpSelect, target, value.id, one, builder_null(ir, target));
    }
    if (!base_is_float(to.base)) {
        return base_is_float(from) ? float_to_integer(ir, value, to)
                                   : resize_integer(ir, value, to);
    }
    if (!base_is_float(from)) {
        return EMIT(ir, base_is_signed(from) ? SpvOpConvertSToF : SpvOpConvertUToF, target,
                    value.id);
    }
    return value.is_literal ? value_real(ir, to.base, value.exact).id
                            : EMIT(ir, SpvOpFConvert, target, value.id);
}

static void require_numeric(struct builder *ir, struct type type)
{
    if (!type_is_numeric(type)) {
        builder_fail(ir, "a number is needed here, not %s", type_name(ir, type));
    }
}

struct hlsl_value value_with_base(struct builder *ir, struct hlsl_value value, enum base base)
{
    require_numeric(ir, value.type);
    struct type to = type_with_base(value.type, base);
    if (base == value.type.base) {
        return value_of(to, value.id);
    }
    if (to.kind != TYPE_MATRIX) {
        return value_of(to, convert_components(ir, value, to));
    }
    struct hlsl_value rows[4];
    for (uint32_t i = 0; i < to.rows; i++) {
        rows[i] = value_with_base(ir, value_part(ir, value, i), base);
    }
    return value_compose(ir, to, rows);
}

static bool is_line(struct type type)
{
    return type.rows == 1 || type.columns == 1;
}

bool value_converts(struct type from, struct type to)
{
    uint32_t has = type_component_count(from);
    uint32_t needs = type_component_count(to);
    if (type_equal(from, to)) {
        return true;
    }
    if (type_is_numeric(from) && type_is_numeric(to)) {
        if (has == 1 || needs == 1) {
            return true;
        }
        if (from.kind == to.kind) {
            return from.rows >= to.rows && from.columns >= to.columns;
        }
        return has == needs || (has > needs && is_line(from) && is_line(to));
    }
    if (from.kind == TYPE_RESOURCE && to.kind == TYPE_RESOURCE) {
        // Unity's headers pass a Texture2D<float> where a Texture2D is declared.
        return from.resource == to.resource && from.resource->class == CLASS_TEXTURE &&
               texel_base(*from.element) == texel_base(*to.element);
    }
    if (from.kind == TYPE_STRUCT && to.kind == TYPE_STRUCT &&
        type_derives_from(from.record, to.record)) {
        return true;
    }
    bool are_aggregates = (from.kind == TYPE_ARRAY || from.kind == TYPE_STRUCT) &&
                          (to.kind == TYPE_ARRAY || to.kind == TYPE_STRUCT);
    return are_aggregates && has == needs && type_resource_count(from) == type_resource_count(to);
}

// Gives every component of `type` one scalar's value.
static struct hlsl_value broadcast(struct builder *ir, struct hlsl_value scalar, struct type type)
{
    if (type.kind == TYPE_SCALAR) {
        return value_with_base(ir, scalar, type.base);
    }
    if (type.kind == TYPE_RESOURCE || type.kind == TYPE_IGNORED ||
        scalar.id == builder_null(ir, layout_value_type(ir, scalar.type))) {
        return value_zero(ir, type);
    }
    uint32_t count = type_count_parts(type);
    builder_spend(ir, 4 * (size_t)count);
    struct hlsl_value *parts = arena_allocate(ir->arena, count + 1, sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] =
            i && type.kind != TYPE_STRUCT ? parts[0] : broadcast(ir, scalar, type_of_part(type, i));
    }
    return value_compose(ir, type, parts);
}

static struct hlsl_value reshape(struct builder *ir, struct hlsl_value value, struct type to)
{
    struct type from = value.type;
    if (type_equal(from, to) || to.kind == TYPE_RESOURCE) {
        return (struct hlsl_value){to, value.id, .choices = value.choices};
    }
    if (type_is_numeric(from) && from.kind == to.kind && from.rows == to.rows &&
        from.columns == to.columns) {
        return value_of(to, value_with_base(ir, value, to.base).id);
    }
    if (from.kind == TYPE_MATRIX && to.kind == TYPE_MATRIX && type_component_count(from) > 1) {
        struct hlsl_value rows[4];
        for (uint32_t i = 0; i < to.rows; i++) {
            rows[i] = reshape(ir, value_part(ir, value, i), type_of_part(to, i));
        }
        return value_compose(ir, to, rows);
    }
    value_list components = {0};
    value_flatten(ir, value, &components);
    return components.count == 1 && components.items[0].type.kind == TYPE_SCALAR
               ? broadcast(ir, components.items[0], to)
               : value_build(ir, to, components.items);
}

struct hlsl_value value_convert(struct builder *ir, struct hlsl_value value, struct type type)
{
    if (!value_converts(value.type, type)) {
        builder_fail(ir, "cannot convert %s to %s", type_name(ir, value.type), type_name(ir, type));
    }
    if (type_is_numeric(type) && type_component_count(value.type) > type_component_count(type)) {
        builder_warn(ir, arena_print(ir->arena, "%s is truncated to %s", type_name(ir, value.type),
                                     type_name(ir, type)));
    }
    return reshape(ir, value, type);
}

struct hlsl_value value_cast(struct builder *ir, struct hlsl_value value, struct type type)
{
    struct type from = value.type;
    if (type.kind == TYPE_VOID) {
        return value_of(type, 0);
    }
    bool is_scalar = type_is_numeric(from) && type_component_count(from) == 1;
    bool are_alike = type_is_numeric(from) && from.kind == type.kind;
    bool has_enough = type_component_count(from) >= type_component_count(type) && !are_alike;
    bool are_plain =
        from.kind != TYPE_VOID && from.kind < TYPE_RESOURCE && type.kind < TYPE_RESOURCE;
    if (!value_converts(from, type) && !(are_plain && (is_scalar || has_enough))) {
        builder_fail(ir, "cannot cast %s to %s", type_name(ir, from), type_name(ir, type));
    }
    return reshape(ir, value, type);
}

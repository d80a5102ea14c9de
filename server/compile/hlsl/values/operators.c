// HLSL's operators, with Direct3D's results where Vulkan promises none.
#include "server/compile/hlsl/values/operators.h"

#include <math.h>

#include "server/base/arithmetic.h"

enum operation_kind {
    ARITHMETIC,
    DIVISION,
    BITWISE,
    SHIFT,
    COMPARISON,
    LOGIC
};

static const struct operation {
    const char *text;
    enum operation_kind kind;
    SpvOp on_floats, on_signed, on_unsigned;
} operations[] = {
    {"+", ARITHMETIC, SpvOpFAdd, SpvOpIAdd, SpvOpIAdd},
    {"-", ARITHMETIC, SpvOpFSub, SpvOpISub, SpvOpISub},
    {"*", ARITHMETIC, SpvOpFMul, SpvOpIMul, SpvOpIMul},
    {"/", DIVISION, SpvOpFDiv, SpvOpSDiv, SpvOpUDiv},
    {"%", DIVISION, SpvOpFRem, SpvOpSRem, SpvOpUMod},
    {"&", BITWISE, 0, SpvOpBitwiseAnd, SpvOpBitwiseAnd},
    {"|", BITWISE, 0, SpvOpBitwiseOr, SpvOpBitwiseOr},
    {"^", BITWISE, 0, SpvOpBitwiseXor, SpvOpBitwiseXor},
    {"<<", SHIFT, 0, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical},
    {">>", SHIFT, 0, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
    {"==", COMPARISON, SpvOpFOrdEqual, SpvOpIEqual, SpvOpIEqual},
    {"!=", COMPARISON, SpvOpFUnordNotEqual, SpvOpINotEqual, SpvOpINotEqual},
    {"<", COMPARISON, SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan},
    {">", COMPARISON, SpvOpFOrdGreaterThan, SpvOpSGreaterThan, SpvOpUGreaterThan},
    {"<=", COMPARISON, SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual},
    {">=", COMPARISON, SpvOpFOrdGreaterThanEqual, SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual},
    {"&&", LOGIC, 0, 0, SpvOpLogicalAnd},
    {"||", LOGIC, 0, 0, SpvOpLogicalOr},
};

static enum base common_base(struct hlsl_value a, struct hlsl_value b)
{
    enum base left = a.type.base;
    enum base right = b.type.base;
    if (a.is_literal != b.is_literal && base_is_float(left) == base_is_float(right) &&
        left != BASE_BOOL && right != BASE_BOOL) {
        return a.is_literal ? right : left;
    }
    return left > right ? left : right;
}

struct type operator_common_type(struct builder *ir, struct hlsl_value a, struct hlsl_value b)
{
    struct type left = a.type;
    struct type right = b.type;
    struct type shape = type_component_count(left) <= type_component_count(right) ? left : right;
    if (type_component_count(left) == 1 &&
        (type_component_count(right) > 1 || left.kind < right.kind)) {
        shape = right;
    } else if (type_component_count(right) == 1) {
        shape = left;
    } else if (left.kind == TYPE_MATRIX && right.kind == TYPE_MATRIX) {
        shape.rows = (uint8_t)smaller(left.rows, right.rows);
        shape.columns = (uint8_t)smaller(left.columns, right.columns);
    }
    if (!type_is_numeric(left) || !type_is_numeric(right) || !value_converts(left, shape) ||
        !value_converts(right, shape)) {
        builder_fail(ir, "cannot combine %s with %s", type_name(ir, left), type_name(ir, right));
    }
    return type_with_base(shape, common_base(a, b));
}

static enum base promote(enum base base)
{
    return base == BASE_BOOL ? BASE_INT : base;
}

static uint32_t splat(struct builder *ir, struct type type, uint64_t bits)
{
    return value_convert(ir, value_integer(ir, type.base, bits), type).id;
}

// Dividing by zero sets every bit of the quotient and of the remainder. Direct3D divides signed
// numbers by their magnitudes, and then restores the sign.
static uint32_t divide_integers(struct builder *ir, SpvOp op, struct type type, uint32_t dividend,
                                uint32_t divisor)
{
    uint32_t integer = layout_value_type(ir, type);
    uint32_t boolean = layout_value_type(ir, type_with_base(type, BASE_BOOL));
    uint32_t zero = builder_null(ir, integer);
    uint32_t result = EMIT(ir, op == SpvOpSRem ? SpvOpSDiv : op, integer, dividend, divisor);
    if (op == SpvOpSRem) { // which Vulkan leaves undefined for negative operands
        result =
            EMIT(ir, SpvOpISub, integer, dividend, EMIT(ir, SpvOpIMul, integer, result, divisor));
    }
    uint32_t by_zero = splat(ir, type, UINT64_MAX);
    if (base_is_signed(type.base)) {
        uint32_t is_negative = EMIT(ir, SpvOpSLessThan, boolean, dividend, zero);
        by_zero = EMIT(ir, SpvOpSelect, integer, is_negative, splat(ir, type, 1), by_zero);
    }
    uint32_t is_zero = EMIT(ir, SpvOpIEqual, boolean, divisor, zero);
    return EMIT(ir, SpvOpSelect, integer, is_zero, by_zero, result);
}

// The operands have one type.
static struct hlsl_value apply(struct builder *ir, const struct operation *operation,
                               struct hlsl_value left, struct hlsl_value right)
{
    struct type type = left.type;
    struct type result = operation->kind == COMPARISON ? type_with_base(type, BASE_BOOL) : type;
    if (type.kind == TYPE_MATRIX) {
        struct hlsl_value rows[4];
        for (uint32_t i = 0; i < type.rows; i++) {
            rows[i] = apply(ir, operation, value_part(ir, left, i), value_part(ir, right, i));
        }
        return value_compose(ir, result, rows);
    }
    SpvOp op = base_is_float(type.base)    ? operation->on_floats
               : base_is_signed(type.base) ? operation->on_signed
                                           : operation->on_unsigned;
    uint32_t id = layout_value_type(ir, result);
    if (operation->kind == DIVISION && !base_is_float(type.base)) {
        return value_of(result, divide_integers(ir, op, type, left.id, right.id));
    }
    if (op == SpvOpFDiv && right.id == builder_null(ir, id)) { // which lavapipe leaves undefined
        op = SpvOpFMul;
        right = value_convert(ir, value_literal(ir, INFINITY), type);
    }
    if (operation->kind == SHIFT) {
        right.id =
            EMIT(ir, SpvOpBitwiseAnd, id, right.id, splat(ir, type, base_width(type.base) - 1));
    }
    return value_of(result, EMIT(ir, op, id, left.id, right.id));
}

static double exact_value(struct builder *ir, struct hlsl_value literal)
{
    int64_t whole = 0;
    return base_is_float(literal.type.base) || !value_constant(ir, literal, &whole) ? literal.exact
                                                                                    : (double)whole;
}

static struct hlsl_value apply_to_literals(struct builder *ir, char op, struct hlsl_value left,
                                           struct hlsl_value right)
{
    double a = exact_value(ir, left);
    double b = exact_value(ir, right);
    return value_literal(ir, op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b);
}

struct hlsl_value operator_binary(struct builder *ir, const char *op, struct hlsl_value left,
                                  struct hlsl_value right)
{
    const struct operation *operation = operations;
    while (strcmp(operation->text, op) != 0) {
        operation++;
    }
    struct type type = operator_common_type(ir, left, right);
    bool are_literals = left.is_literal && right.is_literal;
    bool has_float = base_is_float(type.base);
    if (are_literals && has_float && operation->kind <= DIVISION && *op != '%') {
        return apply_to_literals(ir, *op, left, right);
    }
    if (has_float && (operation->kind == BITWISE || operation->kind == SHIFT)) {
        builder_fail(ir, "'%s' needs integers, not %s", op, type_name(ir, type));
    }
    if (operation->kind == SHIFT && !(left.is_literal && base_width(type.base) == 64)) {
        type.base = left.type.base;
    }
    type.base = operation->kind == LOGIC ? BASE_BOOL : promote(type.base);
    left = value_convert(ir, left, type);
    struct hlsl_value result = apply(ir, operation, left, value_convert(ir, right, type));
    result.is_literal = are_literals && result.type.base == BASE_INT;
    return result;
}

struct hlsl_value operator_unary(struct builder *ir, const char *op, struct hlsl_value operand)
{
    if (operand.is_literal && base_is_float(operand.type.base) && (*op == '-' || *op == '+')) {
        return value_literal(ir, *op == '-' ? -operand.exact : operand.exact);
    }
    struct hlsl_value value =
        value_with_base(ir, operand, *op == '!' ? BASE_BOOL : promote(operand.type.base));
    if (*op == '~' && base_is_float(value.type.base)) {
        builder_fail(ir, "'~' needs integers, not %s", type_name(ir, value.type));
    }
    if (value.type.kind == TYPE_MATRIX) {
        struct hlsl_value rows[4];
        for (uint32_t i = 0; i < value.type.rows; i++) {
            rows[i] = operator_unary(ir, op, value_part(ir, value, i));
        }
        return value_compose(ir, value.type, rows);
    }
    SpvOp negate = base_is_float(value.type.base) ? SpvOpFNegate : SpvOpSNegate;
    if (*op != '+') {
        value.id = EMIT(ir,
                        *op == '!'   ? SpvOpLogicalNot
                        : *op == '~' ? SpvOpNot
                                     : negate,
                        layout_value_type(ir, value.type), value.id);
    }
    value.is_literal = operand.is_literal && *op != '!';
    return value;
}

struct hlsl_value operator_step(struct builder *ir, const char *op, struct hlsl_value operand)
{
    struct hlsl_value one = value_integer(ir, BASE_INT, 1);
    one.is_literal = true;
    return operator_binary(ir, op + 1, operand, one);
}

static struct hlsl_value select_whole(struct builder *ir, struct hlsl_value condition,
                                      struct hlsl_value yes, struct hlsl_value no)
{
    no = value_convert(ir, no, yes.type);
    uint32_t is_yes = value_convert(ir, condition, type_scalar(BASE_BOOL)).id;
    if (yes.type.kind == TYPE_VOID) {
        return yes;
    }
    if (builder_is_constant(ir, is_yes)) {
        return module_definition(ir->module, is_yes)->op == SpvOpConstantTrue ? yes : no;
    }
    uint32_t id = EMIT(ir, SpvOpSelect, layout_value_type(ir, yes.type), is_yes, yes.id, no.id);
    struct hlsl_value result = {yes.type, id, .choices = value_new_choices(ir, yes.type)};
    for (uint32_t i = 0; i < type_resource_count(yes.type); i++) {
        result.choices[i] = choice_union(ir, yes.choices[i], no.choices[i]);
    }
    return result;
}

struct hlsl_value operator_select(struct builder *ir, struct hlsl_value condition,
                                  struct hlsl_value yes, struct hlsl_value no)
{
    if (!type_is_numeric(yes.type)) {
        return select_whole(ir, condition, yes, no);
    }
    condition = value_with_base(ir, condition, BASE_BOOL);
    struct type type = operator_common_type(ir, yes, no);
    type = operator_common_type(ir, value_of(type, 0), condition);
    condition = value_convert(ir, condition, type_with_base(type, BASE_BOOL));
    yes = value_convert(ir, yes, type);
    no = value_convert(ir, no, type);
    if (type.kind != TYPE_MATRIX) {
        return value_of(
            type, EMIT(ir, SpvOpSelect, layout_value_type(ir, type), condition.id, yes.id, no.id));
    }
    struct hlsl_value rows[4];
    for (uint32_t i = 0; i < type.rows; i++) {
        rows[i] = operator_select(ir, value_part(ir, condition, i), value_part(ir, yes, i),
                                  value_part(ir, no, i));
    }
    return value_compose(ir, type, rows);
}

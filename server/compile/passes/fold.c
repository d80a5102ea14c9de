// Folds each OpSpecConstantOp whose operands are plain constants, in the order written.
//
// What is not folded here stays for the driver, and is refused only where a size depends on it.
#include "server/compile/passes/passes.h"

// A component of an operand, zero-extended and sign-extended.
struct number {
    uint64_t bits;
    int64_t with_sign;
};

static bool is_scalar(const struct instruction *type)
{
    return type->op == SpvOpTypeBool || type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
}

static bool read_number(const struct module *module, uint32_t id, uint32_t component,
                        struct number *number)
{
    if (!module_constant_bits(module, id, component, &number->bits)) {
        return false;
    }
    const struct instruction *type = module_scalar(module, module_definition(module, id)->type);
    uint32_t spare = type->op == SpvOpTypeInt ? 64 - type->operands[0] : 0;
    number->with_sign = (int64_t)(number->bits << spare) >> spare;
    return true;
}

// SPIR-V leaves division by zero undefined. It gives 0 here, since a select may yet discard it.
static uint64_t divide(SpvOp op, struct number a, struct number b)
{
    if (b.bits == 0) {
        return 0;
    }
    if (op == SpvOpUDiv || op == SpvOpUMod) {
        return op == SpvOpUDiv ? a.bits / b.bits : a.bits % b.bits;
    }
    if (b.with_sign == -1) {
        return op == SpvOpSDiv ? -a.bits : 0;
    }
    if (op == SpvOpSDiv) {
        return (uint64_t)(a.with_sign / b.with_sign);
    }
    int64_t rest = a.with_sign % b.with_sign;
    bool takes_divisors_sign = op == SpvOpSMod && rest != 0 && (rest < 0) != (b.with_sign < 0);
    return (uint64_t)(takes_divisors_sign ? rest + b.with_sign : rest);
}

static bool apply(SpvOp op, struct number a, struct number b, struct number c, uint64_t *result)
{
    // Each of these is safe to work out for any operands, so the table may hold them all.
    const struct {
        SpvOp op;
        uint64_t result;
    } results[] = {
        {SpvOpUConvert, a.bits},
        {SpvOpSConvert, (uint64_t)a.with_sign},
        {SpvOpSNegate, -a.bits},
        {SpvOpIAdd, a.bits + b.bits},
        {SpvOpISub, a.bits - b.bits},
        {SpvOpIMul, a.bits * b.bits},
        {SpvOpUDiv, divide(SpvOpUDiv, a, b)},
        {SpvOpSDiv, divide(SpvOpSDiv, a, b)},
        {SpvOpUMod, divide(SpvOpUMod, a, b)},
        {SpvOpSMod, divide(SpvOpSMod, a, b)},
        {SpvOpSRem, divide(SpvOpSRem, a, b)},
        {SpvOpShiftLeftLogical, a.bits << b.bits % 64},
        {SpvOpShiftRightLogical, a.bits >> b.bits % 64},
        {SpvOpShiftRightArithmetic, (uint64_t)(a.with_sign >> b.bits % 64)},
        {SpvOpNot, ~a.bits},
        {SpvOpBitwiseAnd, a.bits & b.bits},
        {SpvOpBitwiseOr, a.bits | b.bits},
        {SpvOpBitwiseXor, a.bits ^ b.bits},
        {SpvOpLogicalNot, !a.bits},
        {SpvOpLogicalAnd, a.bits && b.bits},
        {SpvOpLogicalOr, a.bits || b.bits},
        {SpvOpLogicalEqual, a.bits == b.bits},
        {SpvOpLogicalNotEqual, a.bits != b.bits},
        {SpvOpIEqual, a.bits == b.bits},
        {SpvOpINotEqual, a.bits != b.bits},
        {SpvOpULessThan, a.bits < b.bits},
        {SpvOpULessThanEqual, a.bits <= b.bits},
        {SpvOpUGreaterThan, a.bits > b.bits},
        {SpvOpUGreaterThanEqual, a.bits >= b.bits},
        {SpvOpSLessThan, a.with_sign < b.with_sign},
        {SpvOpSLessThanEqual, a.with_sign <= b.with_sign},
        {SpvOpSGreaterThan, a.with_sign > b.with_sign},
        {SpvOpSGreaterThanEqual, a.with_sign >= b.with_sign},
        {SpvOpSelect, a.bits ? b.bits : c.bits},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].op == op) {
            *result = results[i].result;
            return true;
        }
    }
    return false;
}

static bool extract(const struct module *module, const uint32_t *operands, uint32_t count,
                    uint32_t component, uint64_t *result)
{
    uint32_t id = operands[0];
    for (uint32_t i = 1; i < count; i++) {
        const struct instruction *composite = module_definition(module, id);
        if (composite->op != SpvOpConstantComposite || operands[i] >= composite->count) {
            return false;
        }
        id = composite->operands[operands[i]];
    }
    return module_constant_bits(module, id, component, result);
}

static bool shuffle(const struct module *module, const uint32_t *operands, uint32_t count,
                    uint32_t component, uint64_t *result)
{
    if (2 + component >= count || !module_definition(module, operands[0])->type) {
        return false;
    }
    uint32_t first = (uint32_t)module_length(module, module_type_of(module, operands[0]));
    uint32_t chosen = operands[2 + component];
    return chosen < first ? module_constant_bits(module, operands[0], chosen, result)
                          : module_constant_bits(module, operands[1], chosen - first, result);
}

// The validator does not check the operands of these instructions, so nothing here relies on it.
static bool evaluate(const struct module *module, const struct instruction *expression,
                     uint32_t component, uint64_t *result)
{
    SpvOp op = expression->operands[0];
    const uint32_t *operands = expression->operands + 1;
    uint32_t count = expression->count - 1;
    if (op == SpvOpCompositeExtract) {
        return extract(module, operands, count, component, result);
    }
    if (op == SpvOpVectorShuffle) {
        return shuffle(module, operands, count, component, result);
    }
    struct number numbers[3] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        if (i >= COUNT_OF(numbers) || !expression->is_id[1 + i] ||
            !read_number(module, operands[i], component, &numbers[i])) {
            return false;
        }
    }
    return apply(op, numbers[0], numbers[1], numbers[2], result);
}

static void fold_expression(struct module *module, struct instruction *expression)
{
    const struct instruction *type = module_definition(module, expression->type);
    const struct instruction *scalar = module_scalar(module, expression->type);
    struct operand components[4];
    uint64_t bits;
    if (is_scalar(type) && evaluate(module, expression, 0, &bits)) {
        module_make_constant(module, expression, bits);
    } else if (type->op == SpvOpTypeVector && type->operands[1] <= COUNT_OF(components)) {
        for (uint32_t i = 0; i < type->operands[1]; i++) {
            if (!evaluate(module, expression, i, &bits)) {
                return;
            }
            components[i] = ID(module_constant(module, scalar->id, bits));
        }
        module_rewrite(module, expression, SpvOpConstantComposite, components, type->operands[1]);
    }
}

static void fold_composite(const struct module *module, struct instruction *composite)
{
    for (uint32_t i = 0; i < composite->count; i++) {
        SpvOp op = module_definition(module, composite->operands[i])->op;
        if (op == SpvOpSpecConstantOp || op == SpvOpSpecConstantComposite) {
            return;
        }
    }
    composite->op = SpvOpConstantComposite;
}

enum status pass_fold_constants(struct compilation *compilation, struct error *error)
{
    (void)error;
    for (struct instruction *item = compilation->module.first; item; item = item->next) {
        if (item->op == SpvOpSpecConstantOp) {
            fold_expression(&compilation->module, item);
        } else if (item->op == SpvOpSpecConstantComposite) {
            fold_composite(&compilation->module, item);
        }
    }
    return STATUS_OK;
}

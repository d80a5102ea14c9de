// Works out SPIR-V's operations on constant integers and bools.
#include "server/spirv/number.h"

bool number_read(const struct module *module, uint32_t id, uint32_t component,
                 struct number *number)
{
    if (!module_constant_bits(module, id, component, &number->bits)) {
        return false;
    }
    const struct instruction *type = module_scalar(module, module_definition(module, id)->type);
    bool has_width = type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
    uint32_t width = has_width ? type->operands[0] : 64;
    union real_bits real = {.bits = number->bits};
    number->with_sign = (int64_t)(number->bits << (64 - width)) >> (64 - width);
    number->real = width == 64 ? real.wide : real.narrow;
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

bool number_apply(SpvOp op, const struct number operands[3], uint64_t *result)
{
    struct number a = operands[0];
    struct number b = operands[1];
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
        {SpvOpBitCount, (uint64_t)__builtin_popcountll(a.bits)},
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
        {SpvOpSelect, a.bits ? b.bits : operands[2].bits},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].op == op) {
            *result = results[i].result;
            return true;
        }
    }
    return false;
}

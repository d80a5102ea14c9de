// Works out instructions whose operands are constants.
//
// Where SPIR-V leaves a result undefined, any value will do: the code that gives Direct3D's result
// selects another.
#include "server/compile/hlsl/emit/fold.h"

#include <math.h>

bool fold_read(const struct builder *ir, uint32_t id, uint32_t component, struct number *number)
{
    const struct instruction *item = module_definition(ir->module, id);
    if (item->op == SpvOpConstantNull || !number_read(ir->module, id, component, number)) {
        return false;
    }
    const struct instruction *type = module_scalar(ir->module, item->type);
    return type->op != SpvOpTypeFloat || type->operands[0] >= 32;
}

uint32_t fold_real(struct builder *ir, uint32_t type, double real)
{
    union real_bits number = {.bits = 0};
    if (module_definition(ir->module, type)->operands[0] == 64) {
        number.wide = real;
    } else {
        number.narrow = (float)real;
    }
    return builder_scalar(ir, type, number.bits);
}

// Comparisons of floats, and their conversions to integers.
static bool integer_of_reals(SpvOp op, struct number a, struct number b, uint64_t *result)
{
    const struct {
        SpvOp op;
        uint64_t result;
    } results[] = {
        {SpvOpConvertFToU, a.real > 0 && a.real < 0x1p64 ? (uint64_t)a.real : 0},
        {SpvOpConvertFToS, a.real >= -0x1p63 && a.real < 0x1p63 ? (uint64_t)(int64_t)a.real : 0},
        {SpvOpFOrdEqual, a.real == b.real},
        {SpvOpFUnordNotEqual, a.real != b.real},
        {SpvOpFOrdLessThan, a.real < b.real},
        {SpvOpFOrdLessThanEqual, a.real <= b.real},
        {SpvOpFOrdGreaterThan, a.real > b.real},
        {SpvOpFOrdGreaterThanEqual, a.real >= b.real},
        {SpvOpIsNan, isnan(a.real) != 0},
        {SpvOpIsInf, isinf(a.real) != 0},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].op == op) {
            *result = results[i].result;
            return true;
        }
    }
    return false;
}

static bool apply_real(SpvOp op, struct number a, struct number b, double *result)
{
    const struct {
        SpvOp op;
        double result;
    } results[] = {
        {SpvOpFConvert, a.real},
        {SpvOpConvertUToF, (double)a.bits},
        {SpvOpConvertSToF, (double)a.with_sign},
        {SpvOpFNegate, -a.real},
        {SpvOpFAdd, a.real + b.real},
        {SpvOpFSub, a.real - b.real},
        {SpvOpFMul, a.real * b.real},
        {SpvOpFDiv, a.real / b.real},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].op == op) {
            *result = results[i].result;
            return true;
        }
    }
    return false;
}

static uint32_t call(struct builder *ir, uint32_t function, uint32_t type, struct number a,
                     struct number b)
{
    static double (*const of_one_real[])(double) = {
        [GLSLstd450FAbs] = fabs,   [GLSLstd450Floor] = floor,    [GLSLstd450Ceil] = ceil,
        [GLSLstd450Trunc] = trunc, [GLSLstd450RoundEven] = rint, [GLSLstd450Sqrt] = sqrt,
        [GLSLstd450Exp] = exp,     [GLSLstd450Exp2] = exp2,      [GLSLstd450Log] = log,
        [GLSLstd450Log2] = log2,   [GLSLstd450Sin] = sin,        [GLSLstd450Cos] = cos,
        [GLSLstd450Tan] = tan,
    };
    if (function < COUNT_OF(of_one_real) && of_one_real[function]) {
        return fold_real(ir, type, of_one_real[function](a.real));
    }
    switch (function) {
    case GLSLstd450Fract:
        return fold_real(ir, type, a.real - floor(a.real));
    case GLSLstd450Pow:
        return a.real > 0 ? fold_real(ir, type, pow(a.real, b.real)) : 0;
    case GLSLstd450NMin:
        return fold_real(ir, type, fmin(a.real, b.real));
    case GLSLstd450NMax:
        return fold_real(ir, type, fmax(a.real, b.real));
    case GLSLstd450SAbs:
        return builder_scalar(ir, type, a.with_sign < 0 ? -a.bits : a.bits);
    case GLSLstd450SMin:
        return builder_scalar(ir, type, a.with_sign < b.with_sign ? a.bits : b.bits);
    case GLSLstd450SMax:
        return builder_scalar(ir, type, a.with_sign > b.with_sign ? a.bits : b.bits);
    case GLSLstd450UMin:
        return builder_scalar(ir, type, a.bits < b.bits ? a.bits : b.bits);
    case GLSLstd450UMax:
        return builder_scalar(ir, type, a.bits > b.bits ? a.bits : b.bits);
    case GLSLstd450FindUMsb:
        return builder_scalar(ir, type, a.bits ? 63U - (unsigned)__builtin_clzll(a.bits) : ~0U);
    default:
        return 0;
    }
}

static uint32_t fold_component(struct builder *ir, SpvOp op, uint32_t type,
                               const struct operand *operands, size_t count, uint32_t component)
{
    size_t first = op == SpvOpExtInst ? 2 : 0;
    struct number numbers[3] = {{0}};
    for (size_t i = first; i < count; i++) {
        if (i - first >= COUNT_OF(numbers) || !operands[i].is_id ||
            !fold_read(ir, operands[i].word, component, &numbers[i - first])) {
            return 0;
        }
    }
    uint64_t bits;
    double real;
    if (op == SpvOpExtInst) {
        return call(ir, operands[1].word, type, numbers[0], numbers[1]);
    }
    if (op == SpvOpFRem) { // rounded at each step, as a device does it
        float a = (float)numbers[0].real;
        float b = (float)numbers[1].real;
        float whole = b * truncf(a / b);
        return module_definition(ir->module, type)->operands[0] == 32
                   ? fold_real(ir, type, a - whole)
                   : 0;
    }
    if (op == SpvOpBitcast) {
        const struct instruction *from =
            module_scalar(ir->module, module_type_of(ir->module, operands[0].word)->id);
        bool is_as_wide = from->operands[0] == module_definition(ir->module, type)->operands[0];
        return is_as_wide ? builder_scalar(ir, type, numbers[0].bits) : 0;
    }
    if (number_apply(op, numbers, &bits) || integer_of_reals(op, numbers[0], numbers[1], &bits)) {
        return builder_scalar(ir, type, bits);
    }
    return apply_real(op, numbers[0], numbers[1], &real) ? fold_real(ir, type, real) : 0;
}

static uint32_t fold_components(struct builder *ir, SpvOp op, uint32_t type,
                                const struct operand *operands, size_t count)
{
    const struct instruction *scalar = module_scalar(ir->module, type);
    bool is_number = scalar->op == SpvOpTypeBool || scalar->op == SpvOpTypeInt ||
                     (scalar->op == SpvOpTypeFloat && scalar->operands[0] >= 32);
    if (!is_number) {
        return 0;
    }
    if (scalar->id == type) {
        return fold_component(ir, op, type, operands, count, 0);
    }
    struct operand parts[4];
    uint32_t length = module_definition(ir->module, type)->operands[1];
    for (uint32_t i = 0; i < length; i++) {
        parts[i] = ID(fold_component(ir, op, scalar->id, operands, count, i));
        if (!parts[i].word) {
            return 0;
        }
    }
    return builder_intern(ir, SpvOpConstantComposite, type, parts, length);
}

// The front end constructs a composite from exactly one operand for each of its parts.
static uint32_t fold_extract(struct builder *ir, uint32_t type, uint32_t composite, uint32_t index)
{
    const struct instruction *whole = module_definition(ir->module, composite);
    if (whole->op == SpvOpConstantComposite || whole->op == SpvOpCompositeConstruct) {
        return whole->operands[index];
    }
    return whole->op == SpvOpConstantNull ? builder_null(ir, type) : 0;
}

// 0 unless all components of the condition are known, and agree.
static uint32_t fold_select(const struct builder *ir, const struct operand *operands)
{
    uint64_t length = module_length(ir->module, module_type_of(ir->module, operands[0].word));
    struct number first;
    bool agree = fold_read(ir, operands[0].word, 0, &first);
    for (uint32_t i = 1; agree && i < length; i++) {
        struct number other;
        agree = fold_read(ir, operands[0].word, i, &other) && other.bits == first.bits;
    }
    return agree ? operands[first.bits ? 1 : 2].word : 0;
}

uint32_t fold_instruction(struct builder *ir, SpvOp op, uint32_t type,
                          const struct operand *operands, size_t count)
{
    if (op == SpvOpCompositeExtract) {
        return fold_extract(ir, type, operands[0].word, operands[1].word);
    }
    if (op == SpvOpCompositeConstruct) {
        for (size_t i = 0; i < count; i++) {
            if (!builder_is_constant(ir, operands[i].word)) {
                return 0;
            }
        }
        return builder_intern(ir, SpvOpConstantComposite, type, operands, count);
    }
    uint32_t chosen = op == SpvOpSelect ? fold_select(ir, operands) : 0;
    return chosen ? chosen : fold_components(ir, op, type, operands, count);
}

// Gives Direct3D's results to the operations that Vulkan leaves undefined for some operands.
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "server/compile/passes/passes.h"

// Adds instructions before the one that is being corrected.
struct editor {
    struct module *module;
    struct instruction *item;
};

#define ADD(editor, op, type, ...)                                                                 \
    module_emit((editor)->module, (editor)->item, op, type, OPERANDS(__VA_ARGS__))
#define CALL(editor, type, function, ...)                                                          \
    ADD(editor, SpvOpExtInst, type, ID(module_glsl_import((editor)->module)), LITERAL(function),   \
        __VA_ARGS__)

static uint32_t width_of(const struct module *module, uint32_t type)
{
    return module_scalar(module, type)->operands[0];
}

// A scalar or vector with the same bits in each component.
static uint32_t splat(struct editor *editor, uint32_t type, uint64_t bits)
{
    struct module *module = editor->module;
    struct operand scalar = ID(module_constant(module, module_scalar(module, type)->id, bits));
    size_t count = module_length(module, module_definition(module, type));
    if (count == 0) {
        return scalar.word;
    }
    struct operand components[] = {scalar, scalar, scalar, scalar};
    return module_emit(module, editor->item, SpvOpCompositeConstruct, type, components, count);
}

static uint32_t splat_real(struct editor *editor, uint32_t type, double value)
{
    union {
        float narrow;
        double wide;
        uint64_t bits;
    } number = {.bits = 0};
    if (width_of(editor->module, type) == 64) {
        number.wide = value;
    } else {
        number.narrow = (float)value;
    }
    return splat(editor, type, number.bits);
}

// The type of a comparison of two values of `type`.
static uint32_t bool_type(struct module *module, uint32_t type)
{
    uint32_t boolean = module_type(module, SpvOpTypeBool, NULL, 0);
    uint32_t count = (uint32_t)module_length(module, module_definition(module, type));
    return count ? module_type(module, SpvOpTypeVector, OPERANDS(ID(boolean), LITERAL(count)))
                 : boolean;
}

static void replace_with_select(struct editor *editor, uint32_t condition, uint32_t yes,
                                uint32_t no)
{
    module_rewrite(editor->module, editor->item, SpvOpSelect,
                   OPERANDS(ID(condition), ID(yes), ID(no)));
}

// Out of range gives the nearest integer, and NaN gives 0.
static void saturate_conversion(struct editor *editor)
{
    struct module *module = editor->module;
    uint32_t type = editor->item->type;
    uint32_t value = editor->item->operands[0];
    uint32_t real = module_type_of(module, value)->id;
    uint32_t boolean = bool_type(module, type);
    bool is_signed = editor->item->op == SpvOpConvertFToS;
    uint32_t bits = width_of(module, type) - is_signed;
    if (width_of(module, real) < 32) {
        return;
    }
    double limit = 2 * (double)(UINT64_C(1) << (bits - 1));
    uint32_t lowest = splat_real(editor, real, is_signed ? -limit : 0);
    uint32_t is_inside = ADD(editor, SpvOpFOrdGreaterThan, boolean, ID(value), ID(lowest));
    uint32_t raised = ADD(editor, SpvOpSelect, real, ID(is_inside), ID(value), ID(lowest));
    if (is_signed) {
        uint32_t is_nan = ADD(editor, SpvOpIsNan, boolean, ID(value));
        raised =
            ADD(editor, SpvOpSelect, real, ID(is_nan), ID(module_null(module, real)), ID(raised));
    }
    uint32_t converted = ADD(editor, editor->item->op, type, ID(raised));
    uint32_t is_over = ADD(editor, SpvOpFOrdGreaterThanEqual, boolean, ID(value),
                           ID(splat_real(editor, real, limit)));
    replace_with_select(editor, is_over, splat(editor, type, UINT64_MAX >> (64 - bits)), converted);
}

static void mask_shift(struct editor *editor)
{
    uint32_t *count = &editor->item->operands[1];
    uint32_t type = module_type_of(editor->module, *count)->id;
    uint32_t mask = splat(editor, type, width_of(editor->module, editor->item->type) - 1);
    *count = ADD(editor, SpvOpBitwiseAnd, type, ID(*count), ID(mask));
}

// Dividing by zero sets every bit of the quotient and of the remainder. Direct3D divides signed
// numbers by their magnitudes, and then restores the sign.
static void guard_division(struct editor *editor)
{
    struct module *module = editor->module;
    struct instruction *item = editor->item;
    uint32_t dividend = item->operands[0];
    uint32_t divisor = item->operands[1];
    uint64_t bits;
    if (item->op != SpvOpSRem && module_type_of(module, divisor)->op == SpvOpTypeInt &&
        module_constant_bits(module, divisor, 0, &bits) && bits) {
        return;
    }
    uint32_t boolean = bool_type(module, item->type);
    uint32_t zero = module_null(module, item->type);
    uint32_t is_zero = ADD(editor, SpvOpIEqual, boolean, ID(divisor), ID(zero));
    SpvOp op = item->op == SpvOpSRem ? SpvOpSDiv : item->op;
    uint32_t result = ADD(editor, op, item->type, ID(dividend), ID(divisor));
    if (item->op == SpvOpSRem) { // which Vulkan leaves undefined for negative operands
        uint32_t whole = ADD(editor, SpvOpIMul, item->type, ID(result), ID(divisor));
        result = ADD(editor, SpvOpISub, item->type, ID(dividend), ID(whole));
    }
    uint32_t by_zero = splat(editor, item->type, UINT64_MAX);
    if (item->op == SpvOpSDiv || item->op == SpvOpSRem) {
        uint32_t is_negative = ADD(editor, SpvOpSLessThan, boolean, ID(dividend), ID(zero));
        by_zero = ADD(editor, SpvOpSelect, item->type, ID(is_negative),
                      ID(splat(editor, item->type, 1)), ID(by_zero));
    }
    replace_with_select(editor, is_zero, by_zero, result);
}

// The value of a float constant, or of a vector that repeats one. NaN for anything else.
static float literal_of(const struct module *module, uint32_t id)
{
    const struct instruction *item = module_definition(module, id);
    if (item->op == SpvOpConstant && width_of(module, item->type) == 32) {
        float value;
        memcpy(&value, item->operands, sizeof value);
        return value;
    }
    bool is_same = item->op == SpvOpCopyObject || item->op == SpvOpCompositeConstruct ||
                   item->op == SpvOpConstantComposite;
    for (uint32_t i = 1; is_same && i < item->count; i++) {
        is_same = item->operands[i] == item->operands[0];
    }
    return is_same ? literal_of(module, item->operands[0]) : NAN;
}

// Direct3D's compiler multiplies out a small whole power, so that its base may be negative.
static void expand_power(struct editor *editor)
{
    enum {
        HIGHEST_POWER = 16
    };
    struct instruction *item = editor->item;
    float power = literal_of(editor->module, item->operands[3]);
    if (!(power >= 1 && power <= HIGHEST_POWER) || power != (float)(int)power) {
        return;
    }
    uint32_t product = item->operands[2];
    for (int i = 1; i < (int)power; i++) {
        product = ADD(editor, SpvOpFMul, item->type, ID(product), ID(item->operands[2]));
    }
    module_rewrite(editor->module, item, SpvOpCopyObject, OPERANDS(ID(product)));
}

// GLSL's clamps are undefined if the bounds cross. Direct3D's is min(max(x, low), high).
static void expand_clamp(struct editor *editor, enum GLSLstd450 maximum, enum GLSLstd450 minimum)
{
    struct instruction *item = editor->item;
    item->operands[2] =
        CALL(editor, item->type, maximum, ID(item->operands[2]), ID(item->operands[3]));
    item->operands[1] = minimum;
    item->operands[3] = item->operands[4];
    item->count--;
}

// GLSL's step gives 1 for NaN, and Direct3D's 0.
static void expand_step(struct editor *editor)
{
    struct instruction *item = editor->item;
    uint32_t is_past = ADD(editor, SpvOpFOrdGreaterThanEqual, bool_type(editor->module, item->type),
                           ID(item->operands[3]), ID(item->operands[2]));
    replace_with_select(editor, is_past, splat_real(editor, item->type, 1),
                        module_null(editor->module, item->type));
}

static void correct_function(struct editor *editor)
{
    uint32_t *function = &editor->item->operands[1];
    switch (*function) {
    case GLSLstd450FMin:
        *function = GLSLstd450NMin;
        break;
    case GLSLstd450FMax:
        *function = GLSLstd450NMax;
        break;
    case GLSLstd450Round:
        *function = GLSLstd450RoundEven;
        break;
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
        expand_clamp(editor, GLSLstd450NMax, GLSLstd450NMin);
        break;
    case GLSLstd450SClamp:
        expand_clamp(editor, GLSLstd450SMax, GLSLstd450SMin);
        break;
    case GLSLstd450UClamp:
        expand_clamp(editor, GLSLstd450UMax, GLSLstd450UMin);
        break;
    case GLSLstd450Step:
        if (width_of(editor->module, editor->item->type) >= 32) {
            expand_step(editor);
        }
        break;
    case GLSLstd450Pow:
        expand_power(editor);
        break;
    default:
        break;
    }
}

static void correct(struct editor *editor)
{
    switch (editor->item->op) {
    case SpvOpConvertFToU:
    case SpvOpConvertFToS:
        saturate_conversion(editor);
        break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        mask_shift(editor);
        break;
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
        guard_division(editor);
        break;
    case SpvOpExtInst:
        correct_function(editor);
        break;
    default:
        break;
    }
}

enum status pass_match_direct3d(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct editor editor = {&compilation->module, compilation->module.first};
    for (; compilation->hlsl && editor.item; editor.item = editor.item->next) {
        correct(&editor);
    }
    return STATUS_OK;
}

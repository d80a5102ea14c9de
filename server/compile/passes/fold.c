// Folds each OpSpecConstantOp whose operands are plain constants, in the order written.
//
// What is not folded here stays for the driver, and is refused only where a size depends on it.
#include "server/compile/passes/passes.h"
#include "server/spirv/number.h"

static bool is_scalar(const struct instruction *type)
{
    return type->op == SpvOpTypeBool || type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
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
            !number_read(module, operands[i], component, &numbers[i])) {
            return false;
        }
    }
    return number_apply(op, numbers, result);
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

// Clamps indices into everything but buffers: an index out of range, negative or not, becomes the
// last one. Buffers are left to robust access, since a clamp would turn an overrun that does
// nothing into one that spoils the last element.
#include <spirv/unified1/GLSL.std.450.h>

#include "server/compile/passes/passes.h"

// Clamps the index in one operand of `user` to less than `length`.
static void clamp_below(struct module *module, struct instruction *user, uint32_t operand,
                        uint64_t length)
{
    uint32_t index = user->operands[operand];
    const struct instruction *type = module_type_of(module, index);

    // SPIR-V reads every index as signed, so the bound must fit the index's signed range.
    uint64_t largest = UINT64_MAX >> (65 - type->operands[0]);
    uint64_t last = length - 1 < largest ? length - 1 : largest;

    uint64_t value;
    if (!module_constant_bits(module, index, 0, &value)) {
        user->operands[operand] =
            module_emit(module, user, SpvOpExtInst, type->id,
                        OPERANDS(ID(module_glsl_import(module)), LITERAL(GLSLstd450UMin), ID(index),
                                 ID(module_constant(module, type->id, last))));
    } else if (value > last) {
        user->operands[operand] = module_constant(module, type->id, last);
    }
}

static enum status clamp(struct module *module, struct instruction *user, uint32_t operand,
                         const struct instruction *composite, struct error *error)
{
    uint64_t length = module_length(module, composite);
    if (length == 0) {
        return error_set(error, STATUS_UNSUPPORTED, "cannot work out the length of an array");
    }
    clamp_below(module, user, operand, length);
    return STATUS_OK;
}

// Drivers work out offsets in 32 bits, so an index far past a buffer's end could wrap back into it.
static void prevent_offset_overflow(struct module *module, struct instruction *chain,
                                    const struct instruction *block)
{
    uint64_t member;
    if (chain->count < 3 || block->op != SpvOpTypeStruct ||
        !module_constant_bits(module, chain->operands[1], 0, &member) || member >= block->count) {
        return;
    }
    uint32_t stride =
        module_decoration(module, block->operands[member], WHOLE, SpvDecorationArrayStride);
    uint32_t offset = module_decoration(module, block->id, (uint32_t)member, SpvDecorationOffset);
    if (stride > 1 && (UINT32_MAX - offset) / stride > 0) {
        clamp_below(module, chain, 2, (UINT32_MAX - offset) / stride);
    }
}

static enum status clamp_chain(struct module *module, struct instruction *chain,
                               struct error *error)
{
    const struct instruction *pointer = module_type_of(module, chain->operands[0]);
    if (pointer->operands[0] == SpvStorageClassStorageBuffer ||
        pointer->operands[0] == SpvStorageClassUniform) {
        chain->op = SpvOpAccessChain; // InBounds would let the driver skip its bounds check
        prevent_offset_overflow(module, chain, module_definition(module, pointer->operands[1]));
        return STATUS_OK;
    }
    const struct instruction *type = module_definition(module, pointer->operands[1]);
    for (uint32_t i = 1; i < chain->count; i++) {
        uint64_t part = 0;
        if (type->op == SpvOpTypeStruct) {
            if (!module_constant_bits(module, chain->operands[i], 0, &part) ||
                part >= type->count) {
                return error_set(error, STATUS_BAD_SHADER,
                                 "an index names no member of its struct");
            }
        } else if (clamp(module, chain, i, type, error)) {
            return error->status;
        }
        type = module_definition(module, type->operands[part]);
    }
    return STATUS_OK;
}

enum status pass_clamp_indices(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    for (struct instruction *user = module->first; user; user = user->next) {
        if (instruction_is_access_chain(user)) {
            clamp_chain(module, user, error);
        } else if (user->op == SpvOpVectorExtractDynamic || user->op == SpvOpVectorInsertDynamic) {
            clamp(module, user, user->count - 1, module_type_of(module, user->operands[0]), error);
        }
    }
    return error->status;
}

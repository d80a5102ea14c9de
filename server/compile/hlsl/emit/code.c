// Adds instructions to the present routine, unless their results are known already.
#include "server/compile/hlsl/emit/code.h"

#include "server/compile/hlsl/emit/denormals.h"
#include "server/compile/hlsl/emit/fold.h"

static uint32_t add_or_fold(struct builder *ir, SpvOp op, uint32_t type,
                            const struct operand *operands, size_t count)
{
    builder_spend(ir, 1);
    uint32_t known = type && count ? fold_instruction(ir, op, type, operands, count) : 0;
    if (known) {
        return known;
    }
    struct node *node = builder_make(ir, op, type, operands, count);
    builder_append(ir, node);
    return node->instruction.id;
}

uint32_t code_add(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                  size_t count)
{
    if (!ir->flushes_denormals || ir->routine->is_unreachable) {
        return add_or_fold(ir, op, type, operands, count);
    }
    struct operand flushed[5];
    if (denormals_matter_in(op, operands)) {
        for (size_t i = 0; i < count; i++) {
            flushed[i] =
                operands[i].is_id ? ID(denormals_flush(ir, operands[i].word)) : operands[i];
        }
        operands = flushed;
    }
    uint32_t id = add_or_fold(ir, op, type, operands, count);
    return denormals_come_from(op, operands) ? denormals_flush(ir, id) : id;
}

uint32_t code_add_ids(struct builder *ir, SpvOp op, uint32_t type, const uint32_t *ids,
                      size_t count)
{
    struct operand few[8];
    struct operand *operands =
        count <= COUNT_OF(few) ? few : arena_allocate(ir->arena, count, sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        operands[i] = ID(ids[i]);
    }
    return code_add(ir, op, type, operands, count);
}

uint32_t code_glsl(struct builder *ir, enum GLSLstd450 function, uint32_t type, const uint32_t *ids,
                   size_t count)
{
    struct operand operands[5] = {ID(builder_import(ir, "GLSL.std.450")), LITERAL(function)};
    for (size_t i = 0; i < count; i++) {
        operands[2 + i] = ID(ids[i]);
    }
    return code_add(ir, SpvOpExtInst, type, operands, 2 + count);
}

uint32_t code_extract(struct builder *ir, uint32_t composite, uint32_t index)
{
    uint32_t type = builder_part_type(ir, module_type_of(ir->module, composite)->id, index);
    return code_add(ir, SpvOpCompositeExtract, type, OPERANDS(ID(composite), LITERAL(index)));
}

uint32_t code_load(struct builder *ir, uint32_t pointer)
{
    return EMIT(ir, SpvOpLoad, module_type_of(ir->module, pointer)->operands[1], pointer);
}

uint32_t code_begin_if(struct builder *ir, uint32_t condition)
{
    uint32_t then = builder_label(ir);
    uint32_t end = builder_label(ir);
    code_add(ir, SpvOpSelectionMerge, 0, OPERANDS(ID(end), LITERAL(SpvSelectionControlMaskNone)));
    EMIT(ir, SpvOpBranchConditional, 0, condition, then, end);
    builder_begin_block(ir, then);
    return end;
}

void code_end_if(struct builder *ir, uint32_t end)
{
    EMIT(ir, SpvOpBranch, 0, end);
    builder_begin_block(ir, end);
}

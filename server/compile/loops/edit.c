// Edits a loop's control flow.
#include "server/compile/loops/edit.h"

struct instruction *edit_add_block(struct emitter *emitter, struct instruction *next)
{
    struct module *module = emitter->module;
    struct instruction *label = emit_copy(emitter, next);
    module_insert_before(module, next, label);
    module_emit(module, next, SpvOpBranch, 0, OPERANDS(ID(next->id)));
    return label;
}

void edit_replace_id(struct instruction *instruction, uint32_t old, uint32_t new)
{
    for (uint32_t i = 0; i < instruction->count; i++) {
        if (instruction->is_id[i] && instruction->operands[i] == old) {
            instruction->operands[i] = new;
        }
    }
}

// The new block also takes over the header's place as another construct's exit.
struct instruction *edit_add_entry(struct emitter *emitter, const struct loop *loop)
{
    struct instruction *entry = edit_add_block(emitter, loop->header);
    for (struct instruction *item = loop->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item->op != SpvOpPhi && item != entry->next && item != loop->back_edge &&
            item != loop->declaration) {
            edit_replace_id(item, loop->header->id, entry->id);
        }
    }
    return entry->next;
}

void edit_add_exit(struct emitter *emitter, struct loop *loop)
{
    uint32_t old = loop_exit(loop);
    const struct instruction *exit =
        edit_add_block(emitter, module_definition(emitter->module, old));
    for (struct instruction *item = loop->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item == loop->declaration || (instruction_is_branch(item) && item != exit->next)) {
            edit_replace_id(item, old, exit->id);
        }
    }
}

// The condition on which the back edge is taken.
static uint32_t emit_goes_on(struct emitter *emitter, const struct loop *loop)
{
    const struct instruction *branch = loop->back_edge;
    if (branch->op == SpvOpBranch || branch->operands[1] == branch->operands[2]) {
        return ALWAYS;
    }
    return branch->operands[1] == loop->header->id ? branch->operands[0]
                                                   : emit_not(emitter, branch->operands[0]);
}

void edit_leave_if(struct emitter *emitter, struct loop *loop, uint32_t condition)
{
    emit_before(emitter, loop->back_edge);
    uint32_t goes_on = emit_goes_on(emitter, loop);
    goes_on = emit_and(emitter, goes_on, emit_not(emitter, condition));
    module_rewrite(emitter->module, loop->back_edge, SpvOpBranchConditional,
                   OPERANDS(ID(goes_on), ID(loop->header->id), ID(loop_exit(loop))));
}

void edit_forbid_unrolling(struct module *module, const struct loop *loop)
{
    module_rewrite(module, loop->declaration, SpvOpLoopMerge,
                   OPERANDS(ID(loop_exit(loop)), ID(loop->declaration->operands[MERGE_CONTINUE]),
                            LITERAL(SpvLoopControlDontUnrollMask)));
}

void edit_return_if_unreachable(struct emitter *emitter)
{
    struct module *module = emitter->module;
    uint32_t result = 0;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpFunction) {
            result = module_definition(module, item->type)->op == SpvOpTypeVoid ? 0 : item->type;
        } else if (item->op == SpvOpUnreachable && result) {
            module_rewrite(module, item, SpvOpReturnValue,
                           OPERANDS(ID(module_null(module, result))));
        } else if (item->op == SpvOpUnreachable) {
            item->op = SpvOpReturn;
        }
    }
}

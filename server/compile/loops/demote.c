// Moves the values that cross a loop's boundaries from SSA form into variables.
#include "server/compile/loops/demote.h"

#include "server/spirv/flow.h"

struct demotion {
    struct emitter *emitter;
    const struct loop_forest *forest;
    uint32_t *variables; // by id: the variable that holds a result, or 0
};

uint32_t demote_add_variable(struct emitter *emitter, struct instruction *function, uint32_t type)
{
    uint32_t pointer = emit_pointer_type(emitter, SpvStorageClassFunction, type);
    while (function->op != SpvOpLabel) {
        function = function->next;
    }
    return module_emit(emitter->module, function->next, SpvOpVariable, pointer,
                       OPERANDS(LITERAL(SpvStorageClassFunction)));
}

static struct instruction *end_of_parent(const struct module *module, const struct instruction *phi,
                                         uint32_t operand)
{
    return block_end(module_definition(module, phi->operands[operand + 1]));
}

static void demote_phis(struct emitter *emitter, struct instruction *function,
                        struct instruction *label)
{
    struct module *module = emitter->module;
    for (struct instruction *phi = label->next; phi->op == SpvOpPhi || phi->op == SpvOpNop;
         phi = phi->next) {
        if (phi->op == SpvOpNop) {
            continue;
        }
        uint32_t variable = demote_add_variable(emitter, function, phi->type);
        for (uint32_t i = 0; i < phi->count; i += 2) {
            emit_before(emitter, end_of_parent(module, phi, i));
            emit_store(emitter, variable, phi->operands[i]);
        }
        module_rewrite(module, phi, SpvOpLoad, OPERANDS(ID(variable)));
    }
}

// Gives an id for the same value that `user`, which lies in the loop `scope`, may refer to. No
// variable can hold a pointer or an image, so those are worked out again.
static uint32_t import_value(struct demotion *demotion, uint32_t id, struct instruction *user,
                             const struct loop *scope)
{
    struct emitter *emitter = demotion->emitter;
    struct module *module = emitter->module;
    struct instruction *value = module_definition(module, id);
    const struct loop *owner = loop_owner(demotion->forest, id);
    if (!owner || !value->type || loop_contains(owner, scope)) {
        return id;
    }
    const struct instruction *type = module_definition(module, value->type);
    if (type->op == SpvOpTypePointer || flow_is_handle(module, type)) {
        struct instruction *copy = emit_copy(emitter, value);
        emit_before(emitter, user);
        module_insert_before(module, emitter->place, copy);
        for (uint32_t i = 0; i < copy->count; i++) {
            if (copy->is_id[i]) {
                copy->operands[i] = import_value(demotion, copy->operands[i], copy, scope);
            }
        }
        return copy->id;
    }
    if (!demotion->variables[id]) {
        demotion->variables[id] = demote_add_variable(emitter, owner->function, value->type);
        emit_after(emitter, value);
        emit_store(emitter, demotion->variables[id], id);
    }
    emit_before(emitter, user);
    return emit_load(emitter, demotion->variables[id]);
}

static void import_operands(struct demotion *demotion, struct instruction *user, uint32_t block)
{
    for (uint32_t i = 0; i < user->count; i += user->op == SpvOpPhi ? 2 : 1) {
        // A phi uses each value at the end of the block that it comes from.
        bool is_phi = user->op == SpvOpPhi;
        if (user->is_id[i]) {
            user->operands[i] =
                import_value(demotion, user->operands[i],
                             is_phi ? end_of_parent(demotion->emitter->module, user, i) : user,
                             loop_owner(demotion->forest, is_phi ? user->operands[i + 1] : block));
        }
    }
}

void demote_loop_values(struct emitter *emitter, const struct loop_forest *forest)
{
    struct module *module = emitter->module;
    for (size_t i = 0; i < forest->loops.count; i++) {
        const struct loop *loop = forest->loops.items[i];
        demote_phis(emitter, loop->function, loop->header);
        demote_phis(emitter, loop->function, module_definition(module, loop_exit(loop)));
    }
    struct demotion demotion = {emitter, forest,
                                arena_allocate(module->arena, forest->id_count, sizeof(uint32_t))};
    uint32_t block = 0;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpLabel) {
            block = item->id;
        } else if (block) {
            import_operands(&demotion, item, block);
        }
    }
}

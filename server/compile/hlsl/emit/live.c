// Finds the instructions that a kernel needs.
#include "server/compile/hlsl/emit/live.h"

struct search {
    struct builder *ir;
    node_list pending; // live, and not yet visited
};

static void mark(struct search *search, struct node *node)
{
    if (!node->is_live) {
        node->is_live = true;
        *arena_push(search->ir->arena, &search->pending) = node;
    }
}

// The thread's own variable that an instruction stores in, or NULL.
static struct node *stored_variable(const struct builder *ir, const struct instruction *item)
{
    if (item->op != SpvOpStore) {
        return NULL;
    }
    struct node *root = builder_node(ir, item->operands[0]);
    while (root->instruction.op == SpvOpAccessChain) {
        root = builder_node(ir, root->instruction.operands[0]);
    }
    bool is_own = root->instruction.op == SpvOpVariable &&
                  (root->instruction.operands[0] == SpvStorageClassFunction ||
                   root->instruction.operands[0] == SpvStorageClassPrivate);
    return is_own ? root : NULL;
}

static bool is_control_flow(SpvOp op)
{
    return (op >= SpvOpLoopMerge && op <= SpvOpUnreachable) || op == SpvOpFunctionEnd;
}

// Whether a function's caller could tell that the instruction ran.
static bool has_effect(const struct builder *ir, const struct instruction *item)
{
    const struct node *variable = stored_variable(ir, item);
    if (variable) {
        return variable->instruction.operands[0] == SpvStorageClassPrivate;
    }
    if (item->op == SpvOpFunctionCall) {
        return builder_node(ir, item->operands[0])->routine->has_effects;
    }
    if (item->op == SpvOpExtInst) {
        return module_definition(ir->module, item->type)->op == SpvOpTypeVoid;
    }
    return (item->op >= SpvOpAtomicLoad && item->op <= SpvOpAtomicXor) ||
           item->op == SpvOpAtomicFAddEXT || (!item->type && !is_control_flow(item->op));
}

// A routine is begun before those that it calls, unless they were compiled for an earlier caller.
static void find_effects(struct builder *ir)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = ir->routines.count; i-- > 0;) {
            struct routine *routine = ir->routines.items[i];
            for (size_t j = 0; j < routine->body.count && !routine->has_effects; j++) {
                routine->has_effects = has_effect(ir, &routine->body.items[j]->instruction);
                changed |= routine->has_effects;
            }
        }
    }
}

static void visit_routine(struct search *search, const struct routine *routine)
{
    for (size_t i = 0; i < routine->head.count; i++) {
        if (routine->head.items[i]->instruction.op != SpvOpVariable) {
            mark(search, routine->head.items[i]);
        }
    }
    for (size_t i = 0; i < routine->body.count; i++) {
        struct node *node = routine->body.items[i];
        struct node *variable = stored_variable(search->ir, &node->instruction);
        if (variable && !variable->is_live) {
            node->next_alike = variable->stores;
            variable->stores = node;
        } else if (variable || is_control_flow(node->instruction.op) ||
                   has_effect(search->ir, &node->instruction)) {
            mark(search, node);
        }
    }
}

static void visit(struct search *search, const struct node *node)
{
    struct builder *ir = search->ir;
    const struct instruction *item = &node->instruction;
    if (node->refusal) {
        ir->at = node->at;
        builder_fail(ir, "%s", node->refusal);
    }
    if (item->type) {
        mark(search, builder_node(ir, item->type));
    }
    for (uint32_t i = 0; i < item->count; i++) {
        if (item->is_id[i]) {
            mark(search, builder_node(ir, item->operands[i]));
        }
    }
    for (struct node *store = node->stores; store; store = store->next_alike) {
        mark(search, store);
    }
    if (item->op == SpvOpFunction) {
        visit_routine(search, node->routine);
    } else if (item->op == SpvOpVariable && ir->module->ids.items[item->id].hints.counted) {
        mark(search, (struct node *)ir->module->ids.items[item->id].hints.counted);
    }
}

void live_mark(struct builder *ir, const struct routine *entry)
{
    find_effects(ir);
    struct search search = {ir};
    mark(&search, builder_node(ir, entry->id));
    for (size_t i = 0; i < ir->kept.count; i++) {
        mark(&search, ir->kept.items[i]);
    }
    for (size_t i = 0; i < search.pending.count; i++) {
        visit(&search, search.pending.items[i]);
    }
}

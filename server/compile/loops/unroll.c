// Unrolls a loop, so that one check serves several turns.
#include "server/compile/loops/unroll.h"

#include "server/compile/loops/demote.h"
#include "server/compile/loops/edit.h"

// The next block at the top level of the loop, past any construct that this one opens. 0 if the
// block forks in another way than out of the loop.
static uint32_t next_at_top_level(const struct loop *loop, const struct instruction *end)
{
    const struct instruction *merge = end->previous;
    while (merge->op == SpvOpNop) {
        merge = merge->previous;
    }
    if (merge->op == SpvOpSelectionMerge ||
        (merge->op == SpvOpLoopMerge && merge != loop->declaration)) {
        return merge->operands[0];
    }
    if (end->op == SpvOpBranch) {
        return end->operands[0];
    }
    if (end->op != SpvOpBranchConditional || !instruction_uses(end, loop_exit(loop))) {
        return 0;
    }
    return end->operands[end->operands[1] == loop_exit(loop) ? 2 : 1];
}

bool unroll_is_possible(const struct module *module, const struct loop *loop)
{
    uint32_t target = loop->declaration->operands[MERGE_CONTINUE];
    const struct instruction *only_continue = loop_only_branch_to(loop, target, NULL);
    bool is_passed = target == loop->header->id;
    for (const struct instruction *end = block_end(loop->header); end != loop->back_edge;) {
        uint32_t next = next_at_top_level(loop, end);
        if (!next || next == loop_exit(loop)) {
            return false;
        }
        is_passed |= end == only_continue && next == target;
        end = block_end(module_definition(module, next));
    }
    return is_passed;
}

static uint32_t copy_of(const struct unroller *unroller, const struct loop *loop, uint32_t id)
{
    return loop_defines(unroller->forest, loop, id) ? unroller->copies[id] : id;
}

static struct instruction *copy_instruction(struct unroller *unroller,
                                            const struct instruction *original)
{
    struct module *module = unroller->emitter->module;
    struct instruction *copy = emit_copy(unroller->emitter, original);
    if (!original->id) {
        return copy;
    }
    unroller->copies[original->id] = copy->id;
    for (struct instruction *annotation = module->ids.items[original->id].annotations; annotation;
         annotation = annotation->next_annotation) {
        if (annotation->op == SpvOpDecorate) {
            struct instruction *decoration = emit_copy(unroller->emitter, annotation);
            decoration->operands[0] = copy->id;
            module_insert_after(module, annotation, decoration);
        }
    }
    return copy;
}

// Copies a turn to just before the block `next`, which it then runs on into. It leaves for `exit`.
// The result's declaration is to be removed, unless it becomes a header.
static struct loop copy_turn(struct unroller *unroller, const struct loop *loop,
                             struct instruction *next, uint32_t exit)
{
    struct module *module = unroller->emitter->module;
    struct loop turn = *loop;
    struct instruction *before = next->previous;
    bool is_inside = false;
    for (struct instruction *item = loop->header; item->op != SpvOpFunctionEnd; item = item->next) {
        if (item->op == SpvOpLabel) {
            is_inside = loop_defines(unroller->forest, loop, item->id);
        }
        if (is_inside && item->op != SpvOpNop) {
            struct instruction *copy = copy_instruction(unroller, item);
            module_insert_before(module, next, copy);
            turn.declaration = item == loop->declaration ? copy : turn.declaration;
            turn.back_edge = item == loop->back_edge ? copy : turn.back_edge;
        }
    }
    turn.header = before->next;
    for (struct instruction *copy = turn.header; copy != next; copy = copy->next) {
        for (uint32_t i = 0; i < copy->count; i++) {
            uint32_t id = copy->operands[i];
            if (copy->is_id[i]) {
                copy->operands[i] = id == loop_exit(loop) ? exit : copy_of(unroller, loop, id);
            }
        }
    }
    edit_replace_id(turn.back_edge, turn.header->id, next->id);
    return turn;
}

// Makes one loop of the turns from `first` up to that with the back edge.
static struct loop join_turns(struct module *module, struct loop first,
                              struct instruction *back_edge, uint32_t continue_target)
{
    first.declaration->operands[MERGE_CONTINUE] = continue_target;
    edit_forbid_unrolling(module, &first);
    first.back_edge = back_edge;
    return first;
}

void unroll_loop(struct unroller *unroller, struct loop *loop, uint32_t count)
{
    struct instruction *entry = edit_add_entry(unroller->emitter, loop);
    struct loop first = copy_turn(unroller, loop, loop->header, loop_exit(loop));
    for (uint32_t i = 2; i < count; i++) {
        module_remove(first.declaration);
        first = copy_turn(unroller, loop, first.header, loop_exit(loop));
    }
    uint32_t continue_target = loop->declaration->operands[MERGE_CONTINUE];
    module_remove(loop->declaration);
    entry->operands[0] = first.header->id;
    edit_replace_id(loop->back_edge, loop->header->id, first.header->id);
    *loop = join_turns(unroller->emitter->module, first, loop->back_edge, continue_target);
}

// Makes the latest copy of the comparison give the result that `goes_on` stands for.
static void decide_comparison(struct unroller *unroller, const struct counter *counter,
                              uint32_t goes_on)
{
    struct emitter *emitter = unroller->emitter;
    uint32_t result =
        emit_condition(emitter, counter->is_negated ? emit_not(emitter, goes_on) : goes_on);
    module_rewrite(emitter->module,
                   module_definition(emitter->module, unroller->copies[counter->comparison->id]),
                   SpvOpCopyObject, OPERANDS(ID(result)));
}

// Makes the latest copy go on only if the counter's comparison will hold for `count` turns.
static void compare_ahead(struct unroller *unroller, const struct loop *loop,
                          const struct counter *counter, uint32_t count)
{
    struct emitter *emitter = unroller->emitter;
    uint32_t value = copy_of(unroller, loop, counter->value);
    uint32_t bound = copy_of(unroller, loop, counter->bound);
    emitter->place = module_definition(emitter->module, unroller->copies[counter->comparison->id]);
    uint32_t holds = emit_test(emitter, relation_opcode(counter->relation), value, bound);
    uint32_t distance = counter->relation.below ? emit_uint(emitter, SpvOpISub, bound, value)
                                                : emit_uint(emitter, SpvOpISub, value, bound);
    uint32_t is_far = emit_test(emitter, SpvOpUGreaterThan, distance,
                                emit_number(emitter, (count - 1) * counter_stride(counter)));
    decide_comparison(unroller, counter, emit_and(emitter, holds, is_far));
}

// Lets the unrolled loop's exit skip the old loop, unless it was left at its first comparison.
static void skip_rest_if_finished(struct unroller *unroller, struct loop *loop,
                                  const struct loop *unrolled, uint32_t after_comparison)
{
    struct emitter *emitter = unroller->emitter;
    struct module *module = emitter->module;
    uint32_t is_finished = demote_add_variable(emitter, loop->function, emitter->boolean);
    emit_after(emitter, unrolled->header);
    emit_store(emitter, is_finished, emit_condition(emitter, NEVER));
    emit_after(emitter, module_definition(module, after_comparison));
    emit_store(emitter, is_finished, emit_condition(emitter, ALWAYS));

    uint32_t end = loop_exit(loop);
    edit_add_exit(emitter, loop);
    emitter->place = block_end(module_definition(module, loop_exit(unrolled)));
    uint32_t skips = emit_load(emitter, is_finished);
    module_emit(module, emitter->place, SpvOpSelectionMerge, 0, OPERANDS(ID(end), LITERAL(0)));
    module_rewrite(module, emitter->place, SpvOpBranchConditional,
                   OPERANDS(ID(skips), ID(end), ID(loop->header->id)));
}

struct loop unroll_counted_loop(struct unroller *unroller, struct loop *loop,
                                const struct counter *counter, uint32_t count)
{
    struct instruction *entry = edit_add_entry(unroller->emitter, loop);
    struct instruction *exit = edit_add_block(unroller->emitter, loop->header);
    struct loop first = copy_turn(unroller, loop, exit, exit->id);
    struct instruction *back_edge = first.back_edge;
    uint32_t continue_target = first.declaration->operands[MERGE_CONTINUE];
    for (uint32_t i = 1; i < count; i++) {
        decide_comparison(unroller, counter, ALWAYS);
        module_remove(first.declaration);
        first = copy_turn(unroller, loop, first.header, exit->id);
    }
    compare_ahead(unroller, loop, counter, count);
    entry->operands[0] = first.header->id;
    back_edge->operands[0] = first.header->id;
    struct loop unrolled = join_turns(unroller->emitter->module, first, back_edge, continue_target);
    skip_rest_if_finished(unroller, loop, &unrolled, unroller->copies[counter->body]);
    return unrolled;
}

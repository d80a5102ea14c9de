// Edits a loop's control flow.
#include "server/compile/loops/edit.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "server/compile/loops/demote.h"

enum {
    LARGEST_STEP = 1 << 16, // so that a strip's range cannot overflow
    MERGE_EXIT = 0,
    MERGE_CONTROL = 2,
};

// Adds a block that only branches to `next`, in front of that, and returns its label.
static struct instruction *add_block(struct emitter *emitter, struct instruction *next)
{
    struct module *module = emitter->module;
    struct instruction *label = emit_copy(emitter, next);
    module_insert_before(module, next, label);
    module_emit(module, next, SpvOpBranch, 0, OPERANDS(ID(next->id)));
    return label;
}

static void replace_id(struct instruction *instruction, uint32_t old, uint32_t new)
{
    for (uint32_t i = 0; i < instruction->count; i++) {
        if (instruction->is_id[i] && instruction->operands[i] == old) {
            instruction->operands[i] = new;
        }
    }
}

// The new block also takes over the header's place as another construct's exit.
static struct instruction *add_entry(struct emitter *emitter, const struct loop *loop)
{
    struct instruction *entry = add_block(emitter, loop->header);
    for (struct instruction *item = loop->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item->op != SpvOpPhi && item != entry->next && item != loop->back_edge &&
            item != loop->declaration) {
            replace_id(item, loop->header->id, entry->id);
        }
    }
    return entry;
}

void edit_add_entry(struct emitter *emitter, struct loop *loop)
{
    emitter->place = add_entry(emitter, loop)->next;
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

// Puts a loop around `inner`, and returns it. `inner` gets a new exit, whose branch must then be
// set by resume_if.
static struct loop enclose(struct emitter *emitter, const struct loop *inner)
{
    struct module *module = emitter->module;
    uint32_t exit = loop_exit(inner);
    struct loop outer = *inner;
    outer.header = add_entry(emitter, inner);
    struct instruction *latch = add_block(emitter, module_definition(module, exit));
    struct instruction *inner_exit = add_block(emitter, latch);
    outer.back_edge = latch->next;
    outer.back_edge->operands[0] = outer.header->id;
    for (struct instruction *item = inner->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (instruction_is_branch(item)) {
            replace_id(item, exit, inner_exit->id);
        }
    }
    inner->declaration->operands[MERGE_EXIT] = inner_exit->id;
    outer.declaration =
        module_make(module, SpvOpLoopMerge, 0,
                    OPERANDS(ID(exit), ID(latch->id), LITERAL(SpvLoopControlDontUnrollMask)));
    module_insert_after(module, outer.header, outer.declaration);
    return outer;
}

static void move_to_exit(struct emitter *emitter, const struct loop *inner)
{
    emitter->place = block_end(module_definition(emitter->module, loop_exit(inner)));
}

// The emitter is at the inner loop's exit.
static void resume_if(struct emitter *emitter, const struct loop *outer, uint32_t condition)
{
    uint32_t latch = emitter->place->operands[0];
    module_rewrite(emitter->module, emitter->place, SpvOpBranchConditional,
                   OPERANDS(ID(condition), ID(latch), ID(loop_exit(outer))));
}

static uint32_t step_size(const struct counter *counter)
{
    return (int32_t)counter->amount < 0 ? -counter->amount : counter->amount;
}

bool edit_can_use_counter(const struct counter *counter)
{
    return (counter->step == SpvOpIAdd || counter->step == SpvOpISub) && counter->amount != 0 &&
           step_size(counter) <= LARGEST_STEP && counter->relation.below != counter->relation.above;
}

// How far `to` lies beyond `from`, in the direction of the counter's bound.
static uint32_t emit_distance(struct emitter *emitter, const struct counter *counter, uint32_t from,
                              uint32_t to)
{
    return counter->relation.below ? emit_uint(emitter, SpvOpISub, to, from)
                                   : emit_uint(emitter, SpvOpISub, from, to);
}

// How many values from `first` on pass the counter's comparison, up to `most`.
static uint32_t emit_range(struct emitter *emitter, const struct counter *counter, uint32_t first,
                           uint32_t most)
{
    struct module *module = emitter->module;
    bool is_inclusive = counter->relation.equal;
    uint32_t distance = emit_distance(emitter, counter, first, counter->bound);
    uint32_t range =
        module_emit(module, emitter->place, SpvOpExtInst, emitter->uint,
                    OPERANDS(ID(module_glsl_import(module)), LITERAL(GLSLstd450UMin), ID(distance),
                             ID(emit_number(emitter, most - is_inclusive))));
    if (is_inclusive) {
        range = emit_uint(emitter, SpvOpIAdd, range, emit_number(emitter, 1));
    }
    uint32_t passes = emit_test(emitter, relation_opcode(counter->relation), first, counter->bound);
    return emit_select(emitter, passes, range, emit_number(emitter, 0));
}

// Whether the counter comes to its bound exactly, and so cannot wrap around on the way.
static bool meets_bound(const struct counter *counter)
{
    bool rises = (counter->step == SpvOpIAdd) == (counter->amount == 1);
    return step_size(counter) == 1 && !counter->relation.equal && rises == counter->relation.below;
}

static void compare_anew(struct emitter *emitter, const struct counter *counter,
                         struct relation relation, uint32_t left, uint32_t right)
{
    if (counter->is_negated) {
        relation = (struct relation){relation.is_signed, !relation.below, !relation.equal,
                                     !relation.above};
    }
    module_rewrite(emitter->module, counter->comparison, relation_opcode(relation),
                   OPERANDS(ID(left), ID(right)));
}

// With `range` as min(n - first, width), `i < n` becomes `i < first + range`, which costs the same.
// If i can wrap around, it becomes `i - first < range`, which still ends the strip. Both imply the
// old comparison whatever n does, and where n is invariant the driver hoists the right side.
//
// The loop is resumed by what i was, and not by which exit was taken: that would cost a flag in
// each turn. A strip that is resumed in vain ends at its first comparison.
void edit_strip_mine(struct emitter *emitter, struct loop *loop, const struct counter *counter,
                     uint32_t turns)
{
    uint32_t width = turns * step_size(counter);
    struct loop outer = enclose(emitter, loop);
    emitter->place = outer.declaration;
    uint32_t first = emit_load(emitter, counter->variable);

    emitter->place = counter->comparison;
    uint32_t range = emit_range(emitter, counter, first, width);
    if (meets_bound(counter)) {
        uint32_t end =
            emit_uint(emitter, counter->relation.below ? SpvOpIAdd : SpvOpISub, first, range);
        compare_anew(emitter, counter, counter->relation, counter->value, end);
    } else {
        compare_anew(emitter, counter, (struct relation){.below = true},
                     emit_distance(emitter, counter, first, counter->value), range);
    }

    move_to_exit(emitter, loop);
    uint32_t progress = emit_distance(emitter, counter, first, counter->value);
    uint32_t has_paused =
        emit_test(emitter, SpvOpUGreaterThanEqual, progress, emit_number(emitter, width));
    if (!meets_bound(counter)) {
        struct relation before = counter->relation;
        before.equal = false;
        uint32_t has_wrapped = emit_test(emitter, relation_opcode(before), counter->value, first);
        has_paused = emit_or(emitter, has_paused, has_wrapped);
    }
    resume_if(emitter, &outer, has_paused);
    *loop = outer;
}

void edit_unroll(struct emitter *emitter, struct loop *loop, uint32_t turns)
{
    uint32_t taken = demote_add_variable(emitter, loop->function, emitter->uint);
    uint32_t has_paused = demote_add_variable(emitter, loop->function, emitter->boolean);
    struct loop outer = enclose(emitter, loop);
    emitter->place = outer.declaration;
    emit_store(emitter, taken, emit_number(emitter, 0));
    emit_store(emitter, has_paused, emit_condition(emitter, NEVER));

    emit_before(emitter, loop->back_edge);
    uint32_t count =
        emit_uint(emitter, SpvOpIAdd, emit_load(emitter, taken), emit_number(emitter, 1));
    emit_store(emitter, taken, count);
    uint32_t is_last =
        emit_test(emitter, SpvOpUGreaterThanEqual, count, emit_number(emitter, turns));
    emit_store(emitter, has_paused, emit_and(emitter, emit_goes_on(emitter, loop), is_last));
    edit_leave_if(emitter, loop, is_last);
    loop->declaration->operands[MERGE_CONTROL] = SpvLoopControlUnrollMask;

    move_to_exit(emitter, loop);
    resume_if(emitter, &outer, emit_load(emitter, has_paused));
    *loop = outer;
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

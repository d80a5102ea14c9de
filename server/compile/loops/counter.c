// Recognises a loop that steps an integer by a constant, and first of all compares it with a bound.
#include "server/compile/loops/counter.h"

#include "server/spirv/flow.h"

enum {
    DEEPEST_CONDITION = 6,    // of the logical operators around the comparison
    DEEPEST_BOUND = 8,        // of the expression for the bound
    LARGEST_STRIDE = 1 << 16, // so that many turns' steps cannot overflow
};

static const struct {
    SpvOp op;
    struct relation relation;
} comparisons[] = {
    {SpvOpIEqual, {.equal = true}},
    {SpvOpINotEqual, {.below = true, .above = true}},
    {SpvOpULessThan, {.below = true}},
    {SpvOpULessThanEqual, {.below = true, .equal = true}},
    {SpvOpUGreaterThan, {.above = true}},
    {SpvOpUGreaterThanEqual, {.above = true, .equal = true}},
    {SpvOpSLessThan, {.is_signed = true, .below = true}},
    {SpvOpSLessThanEqual, {.is_signed = true, .below = true, .equal = true}},
    {SpvOpSGreaterThan, {.is_signed = true, .above = true}},
    {SpvOpSGreaterThanEqual, {.is_signed = true, .above = true, .equal = true}},
};

SpvOp relation_opcode(struct relation relation)
{
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        struct relation other = comparisons[i].relation;
        if (other.is_signed == relation.is_signed && other.below == relation.below &&
            other.equal == relation.equal && other.above == relation.above) {
            return comparisons[i].op;
        }
    }
    return SpvOpNop;
}

static bool relation_holds(struct relation relation, uint32_t value, uint32_t bound)
{
    bool is_below = relation.is_signed ? (int32_t)value < (int32_t)bound : value < bound;
    return value == bound ? relation.equal : is_below ? relation.below : relation.above;
}

// False if the operation is not one that steps a counter.
static bool apply_step(SpvOp step, uint32_t amount, uint32_t *value)
{
    switch (step) {
    case SpvOpIAdd:
        *value += amount;
        return true;
    case SpvOpISub:
        *value -= amount;
        return true;
    case SpvOpIMul:
        *value *= amount;
        return true;
    case SpvOpShiftLeftLogical:
        *value <<= amount % 32;
        return amount < 32;
    case SpvOpShiftRightLogical:
        *value >>= amount % 32;
        return amount < 32;
    case SpvOpShiftRightArithmetic:
        *value = (uint32_t)((int32_t)*value >> amount % 32);
        return amount < 32;
    case SpvOpUDiv:
        *value /= amount ? amount : 1;
        return amount > 0;
    case SpvOpSDiv:
        *value = (uint32_t)((int32_t)*value / ((int32_t)amount > 0 ? (int32_t)amount : 1));
        return (int32_t)amount > 0;
    default:
        return false;
    }
}

static bool is_word(const struct module *module, uint32_t id)
{
    const struct instruction *type = module_type_of(module, id);
    return type->op == SpvOpTypeInt && type->operands[0] == 32;
}

// Looks through changes of sign.
static const struct instruction *origin(const struct module *module, uint32_t id)
{
    const struct instruction *value = module_definition(module, id);
    while ((value->op == SpvOpBitcast || value->op == SpvOpCopyObject) &&
           is_word(module, value->operands[0])) {
        value = module_definition(module, value->operands[0]);
    }
    return value;
}

static bool read_constant(const struct module *module, uint32_t id, uint32_t *number)
{
    uint64_t bits = 0;
    bool is_known =
        is_word(module, id) && module_constant_bits(module, origin(module, id)->id, 0, &bits);
    *number = (uint32_t)bits;
    return is_known;
}

struct search {
    const struct loop_forest *forest;
    const struct module *module;
    const struct loop *loop;
    struct counter *counter;
};

// The local variable that this turn of the loop has loaded a value from, or 0.
static uint32_t source_variable(const struct search *search, uint32_t id)
{
    const struct instruction *load = origin(search->module, id);
    if (!is_word(search->module, id) || load->op != SpvOpLoad ||
        loop_owner(search->forest, load->id) != search->loop) {
        return 0;
    }
    const struct instruction *variable = module_definition(search->module, load->operands[0]);
    bool is_local =
        variable->op == SpvOpVariable && variable->operands[0] == SpvStorageClassFunction;
    return is_local ? variable->id : 0;
}

// The loop's one store to the variable. NULL if it has several, or if a pointer to it is passed on.
static struct instruction *only_store(const struct search *search, uint32_t variable)
{
    struct instruction *store = NULL;
    bool is_inside = false;
    for (struct instruction *item = search->loop->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item->op == SpvOpLabel) {
            is_inside = loop_defines(search->forest, search->loop, item->id);
        } else if (item->op == SpvOpLoad || !instruction_uses(item, variable)) {
            continue;
        } else if (item->op != SpvOpStore || (is_inside && store)) {
            return NULL;
        } else if (is_inside) {
            store = item;
        }
    }
    return store;
}

// Whether every turn that comes round runs the instruction, and does so once.
static bool ends_every_turn(const struct search *search, struct instruction *instruction)
{
    const struct loop *loop = search->loop;
    const struct instruction *wanted = block_start(instruction);
    const struct instruction *block = block_start(loop->back_edge);
    while (block != wanted && block != loop->header) {
        struct instruction *branch = loop_only_branch_to(loop, block->id, NULL);
        if (!branch || branch->op != SpvOpBranch) {
            return false;
        }
        block = block_start(branch);
        if (loop_owner(search->forest, block->id) != loop) {
            return false;
        }
    }
    return block == wanted;
}

static bool find_step(const struct search *search)
{
    struct counter *counter = search->counter;
    struct instruction *store = counter->variable ? only_store(search, counter->variable) : NULL;
    const struct instruction *step = store ? origin(search->module, store->operands[1]) : NULL;
    if (!step || !apply_step(step->op, 1, &(uint32_t){0})) {
        return false;
    }
    counter->step = step->op;
    return source_variable(search, step->operands[0]) == counter->variable &&
           read_constant(search->module, step->operands[1], &counter->amount) &&
           ends_every_turn(search, store);
}

static bool find_in_comparison(const struct search *search, struct instruction *comparison,
                               struct relation relation, bool is_negated)
{
    for (int side = 0; side < 2; side++) {
        *search->counter = (struct counter){
            .variable = source_variable(search, comparison->operands[side]),
            .comparison = comparison,
            .is_negated = is_negated,
            .value = comparison->operands[side],
            .bound = comparison->operands[!side],
            .relation = {relation.is_signed, (side ? relation.above : relation.below) != is_negated,
                         relation.equal != is_negated,
                         (side ? relation.below : relation.above) != is_negated},
        };
        if (find_step(search)) {
            return true;
        }
    }
    return false;
}

// Looks for a comparison that alone can make a condition false, or true if it `is_negated`.
static bool find_in_condition(const struct search *search, uint32_t id, bool is_negated, int depth)
{
    struct instruction *condition = module_definition(search->module, id);
    if (depth == DEEPEST_CONDITION || loop_owner(search->forest, id) != search->loop) {
        return false;
    }
    if (condition->op == SpvOpLogicalNot) {
        return find_in_condition(search, condition->operands[0], !is_negated, depth + 1);
    }
    if (condition->op == (is_negated ? SpvOpLogicalOr : SpvOpLogicalAnd)) {
        return find_in_condition(search, condition->operands[0], is_negated, depth + 1) ||
               find_in_condition(search, condition->operands[1], is_negated, depth + 1);
    }
    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (comparisons[i].op == condition->op) {
            return find_in_comparison(search, condition, comparisons[i].relation, is_negated);
        }
    }
    return false;
}

static bool has_effects(const struct module *module, const struct instruction *item,
                        uint32_t first_temporary)
{
    if (item->op == SpvOpStore) {
        return item->operands[0] < first_temporary;
    }
    if (item->op == SpvOpLoad || item->op == SpvOpArrayLength ||
        instruction_is_access_chain(item)) {
        return false;
    }
    for (uint32_t i = 0; i < item->count; i++) {
        const struct instruction *operand =
            item->is_id[i] ? module_definition(module, item->operands[i]) : NULL;
        if (operand && operand->type &&
            module_type_of(module, operand->id)->op == SpvOpTypePointer) {
            return true;
        }
    }
    return item->op == SpvOpFunctionCall ||
           (!item->type && item->op != SpvOpNop && item->op != SpvOpSelectionMerge);
}

// The first branch of a turn that has a condition, unless something with an effect comes before it.
static const struct instruction *find_test(const struct search *search, uint32_t first_temporary)
{
    const struct instruction *item = search->loop->header->next;
    while (item != search->loop->back_edge) {
        if (item->op == SpvOpBranchConditional) {
            return item;
        }
        if (item->op == SpvOpBranch) {
            item = module_definition(search->module, item->operands[0]);
            if (loop_owner(search->forest, item->id) != search->loop) {
                return NULL;
            }
        } else if (item != search->loop->declaration &&
                   has_effects(search->module, item, first_temporary)) {
            return NULL;
        }
        item = item->next;
    }
    return NULL;
}

// Whether a block is the loop's exit, or does nothing but go there.
static bool leads_out(const struct search *search, uint32_t label)
{
    const struct instruction *item = module_definition(search->module, label)->next;
    while (item->op == SpvOpNop) {
        item = item->next;
    }
    uint32_t exit = loop_exit(search->loop);
    return label == exit || (item->op == SpvOpBranch && item->operands[0] == exit);
}

bool counter_find(const struct loop_forest *forest, const struct loop *loop,
                  uint32_t first_temporary, struct counter *counter)
{
    struct search search = {forest, forest->module, loop, counter};
    const struct instruction *test = find_test(&search, first_temporary);
    if (!test) {
        return false;
    }
    bool leaves_if_true = leads_out(&search, test->operands[1]);
    bool is_found = (leaves_if_true || leads_out(&search, test->operands[2])) &&
                    find_in_condition(&search, test->operands[0], leaves_if_true, 0);
    counter->body = test->operands[leaves_if_true ? 2 : 1];
    return is_found && loop_owner(forest, counter->body) == loop;
}

static bool find_first_value(const struct module *module, const struct loop *loop,
                             uint32_t variable, uint32_t *value)
{
    const struct instruction *item = loop_only_branch_to(loop, loop->header->id, loop->back_edge);
    for (; item && item->op != SpvOpLabel; item = item->previous) {
        if (item->op == SpvOpStore && item->operands[0] == variable) {
            return read_constant(module, item->operands[1], value);
        }
    }
    return false;
}

uint64_t counter_count_turns(const struct module *module, const struct loop *loop,
                             const struct counter *counter, uint64_t most)
{
    uint32_t value;
    uint32_t bound;
    if (!find_first_value(module, loop, counter->variable, &value) ||
        !read_constant(module, counter->bound, &bound)) {
        return UINT64_MAX;
    }
    uint64_t turns = 0;
    while (relation_holds(counter->relation, value, bound)) {
        if (++turns > most || !apply_step(counter->step, counter->amount, &value)) {
            return UINT64_MAX;
        }
    }
    return turns;
}

// How much nearer to its bound each turn brings the counter, or 0 if that is not a constant.
static int32_t approach(const struct counter *counter)
{
    uint32_t rise = counter->step == SpvOpIAdd ? counter->amount : -counter->amount;
    bool is_linear = counter->step == SpvOpIAdd || counter->step == SpvOpISub;
    bool is_ordered = counter->relation.below != counter->relation.above;
    return is_linear && is_ordered ? (int32_t)(counter->relation.below ? rise : -rise) : 0;
}

uint32_t counter_stride(const struct counter *counter)
{
    int32_t stride = approach(counter);
    return stride > 0 && stride <= LARGEST_STRIDE ? (uint32_t)stride : 0;
}

bool counter_must_wrap(const struct counter *counter)
{
    return approach(counter) < 0;
}

static const struct instruction *root_of(const struct module *module, uint32_t pointer)
{
    const struct instruction *root = module_definition(module, pointer);
    while (flow_passes_through(module, root)) {
        root = module_definition(module, root->operands[0]);
    }
    return root;
}

static bool may_write(const struct search *search, const struct instruction *root, bool by_calls)
{
    bool is_inside = false;
    for (const struct instruction *item = search->loop->header; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item->op == SpvOpLabel) {
            is_inside = loop_defines(search->forest, search->loop, item->id);
        }
        if (!is_inside || item->op == SpvOpLoad || instruction_is_access_chain(item)) {
            continue;
        }
        for (uint32_t i = 0; i < item->count; i++) {
            if ((by_calls && item->op == SpvOpFunctionCall) ||
                (item->is_id[i] && root_of(search->module, item->operands[i]) == root)) {
                return true;
            }
        }
    }
    return false;
}

static bool holds_still(const struct search *search, uint32_t pointer)
{
    const struct module *module = search->module;
    const struct instruction *root = root_of(module, pointer);
    SpvStorageClass storage = module_type_of(module, pointer)->operands[0];
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate) {
        return !may_write(search, root, storage == SpvStorageClassPrivate);
    }
    return storage == SpvStorageClassPushConstant || storage == SpvStorageClassInput ||
           (storage == SpvStorageClassUniform &&
            module_is_decorated(module, module_pointee(module, root)->id, WHOLE,
                                SpvDecorationBlock));
}

// For a value from before the loop's test, where nothing has an effect.
static bool is_invariant(const struct search *search, uint32_t id, int depth)
{
    const struct instruction *value = module_definition(search->module, id);
    if (!loop_defines(search->forest, search->loop, id)) {
        return true;
    }
    if (depth == DEEPEST_BOUND || !value->type ||
        (value->op == SpvOpLoad && !holds_still(search, value->operands[0]))) {
        return false;
    }
    // An image from outside the loop can still be written within it.
    bool is_steady = value->op != SpvOpImageRead;
    for (uint32_t i = 0; i < value->count && is_steady; i++) {
        is_steady = !value->is_id[i] || is_invariant(search, value->operands[i], depth + 1);
    }
    return is_steady;
}

bool counter_is_steady(const struct loop_forest *forest, const struct loop *loop,
                       const struct counter *counter)
{
    struct search search = {forest, forest->module, loop};
    return counter_stride(counter) && loop->back_edge->op == SpvOpBranch &&
           is_invariant(&search, counter->bound, 0);
}

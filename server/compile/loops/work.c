// Estimates how much work a kernel and each of its loops do, and decides which loops need a check.
#include "server/compile/loops/work.h"

#include "server/base/arithmetic.h"
#include "server/compile/loops/counter.h"
#include "server/compile/loops/status.h"

// A loop whose turns are counted by constants needs no check if they come to less work than this.
#define SHORT_LOOP_WORK (UINT64_C(4) * LOOP_CHECK_WORK)

struct measurement {
    const struct loop_forest *forest;
    uint32_t first_temporary;
    struct work *functions; // by id. One that has no instructions is yet to be measured
};

bool instruction_is_group_barrier(const struct module *module,
                                  const struct instruction *instruction)
{
    uint64_t scope = 0;
    return instruction->op == SpvOpControlBarrier &&
           module_constant_bits(module, instruction->operands[0], 0, &scope) &&
           scope == SpvScopeWorkgroup;
}

static void add_work(struct work *sum, struct work part)
{
    sum->instructions = smaller(sum->instructions + part.instructions, UINT32_MAX);
    sum->has_barrier |= part.has_barrier;
    sum->has_subgroup_operation |= part.has_subgroup_operation;
}

static struct work measure_loop(const struct measurement *measurement, struct loop *loop)
{
    struct work whole = loop->turn;
    struct counter counter;
    uint64_t turns = UINT64_MAX;
    if (counter_find(measurement->forest, loop, measurement->first_temporary, &counter)) {
        turns = counter_count_turns(measurement->forest->module, loop, &counter,
                                    SHORT_LOOP_WORK / whole.instructions);
    }
    loop->needs_check = turns == UINT64_MAX;
    whole.instructions = loop->needs_check ? larger(whole.instructions, LOOP_CHECK_WORK)
                                           : whole.instructions * larger(turns, 1);
    return whole;
}

static struct work measure_function(struct measurement *measurement,
                                    const struct instruction *function);

static struct work measure_instruction(struct measurement *measurement,
                                       const struct instruction *item)
{
    const struct module *module = measurement->forest->module;
    if (item->op == SpvOpFunctionCall) {
        return measure_function(measurement, module_definition(module, item->operands[0]));
    }
    bool is_barrier = instruction_is_group_barrier(module, item);
    return (struct work){
        .instructions = item->op != SpvOpNop,
        .has_barrier = is_barrier,
        .has_subgroup_operation =
            (item->op == SpvOpControlBarrier && !is_barrier) ||
            (item->op >= SpvOpGroupNonUniformElect && item->op <= SpvOpGroupNonUniformQuadSwap),
    };
}

static struct work measure_function(struct measurement *measurement,
                                    const struct instruction *function)
{
    const struct loop_forest *forest = measurement->forest;
    struct work *whole = &measurement->functions[function->id];
    if (whole->instructions) {
        return *whole;
    }
    struct loop *owner = NULL;
    for (const struct instruction *item = function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        owner = item->op == SpvOpLabel ? loop_owner(forest, item->id) : owner;
        add_work(owner ? &owner->turn : whole, measure_instruction(measurement, item));
    }
    for (size_t i = forest->loops.count; i-- > 0;) {
        struct loop *loop = forest->loops.items[i];
        if (loop->function == function) {
            add_work(loop->parent ? &loop->parent->turn : whole, measure_loop(measurement, loop));
        }
    }
    return *whole;
}

struct work work_measure(const struct loop_forest *forest, const struct instruction *entry_function,
                         uint32_t first_temporary)
{
    struct measurement measurement = {
        forest, first_temporary,
        arena_allocate(forest->module->arena, forest->id_count, sizeof(struct work))};
    return measure_function(&measurement, entry_function);
}

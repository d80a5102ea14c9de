// The check `barrier`, and the count of barriers by which races are judged.
#include "server/compile/sanitize/checks.h"

static bool is_barrier_of(const struct state *state, const struct instruction *instruction,
                          SpvScope scope)
{
    uint64_t actual;
    return instruction->op == SpvOpControlBarrier &&
           module_constant_bits(state->module, instruction->operands[0], 0, &actual) &&
           actual == scope;
}

bool barriers_is_of_group(const struct state *state, const struct instruction *instruction)
{
    return is_barrier_of(state, instruction, SpvScopeWorkgroup);
}

uint32_t barriers_count(const struct state *state)
{
    uint32_t count = 0;
    for (size_t i = 0; i < state->graph.code.count; i++) {
        count += barriers_is_of_group(state, state->graph.code.items[i].instruction);
    }
    return count;
}

// Cells are in buffers and in shared memory, so a barrier must order both.
static void order_cells(struct state *state, struct instruction *barrier)
{
    const uint64_t orders = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
                            SpvMemorySemanticsSequentiallyConsistentMask;
    uint64_t scope = SpvScopeWorkgroup;
    uint64_t semantics = 0;
    module_constant_bits(state->module, barrier->operands[1], 0, &scope);
    module_constant_bits(state->module, barrier->operands[2], 0, &semantics);
    if (scope == SpvScopeSubgroup || scope == SpvScopeInvocation) {
        barrier->operands[1] = barrier->operands[0];
    }
    barrier->operands[2] = emit_number(&state->emitter, (uint32_t)(semantics & ~orders) |
                                                            SpvMemorySemanticsAcquireReleaseMask |
                                                            SpvMemorySemanticsUniformMemoryMask |
                                                            SpvMemorySemanticsWorkgroupMemoryMask);
}

// Returns the variable that has the count.
static uint32_t count_visits(struct state *state, struct instruction *barrier)
{
    struct emitter *emitter = &state->emitter;
    uint32_t visits = emit_variable(emitter, emitter->uint);
    emit_after(emitter, barrier);
    emit_store(emitter, visits,
               emit_uint(emitter, SpvOpIAdd, emit_load(emitter, visits), emit_number(emitter, 1)));
    library_call(&state->library, "pass_barrier", NULL, 0);
    return visits;
}

static void compare_visits(struct state *state, const struct instruction *barrier, uint32_t number,
                           uint32_t is_last)
{
    struct emitter *emitter = &state->emitter;
    uint32_t tally =
        library_call(&state->library, "compare_visits", IDS(emit_number(emitter, number), is_last));
    uint32_t most = emit_extract(emitter, tally, 0);
    uint32_t fewest = emit_extract(emitter, tally, 2);
    struct site site = {
        CHECK_BARRIER,
        state_locate(state, barrier),
        "a barrier",
        "not all of a group reach this barrier: this thread's count of visits is " DETAIL_MARK
        "u0, but that of thread " DETAIL_MARK "t2 is " DETAIL_MARK "u1",
        .details = {most, fewest, emit_extract(emitter, tally, 3),
                    [SITE_DETAILS - 1] = emit_extract(emitter, tally, 1)},
        .names_thread = true,
    };
    state_check(state, site, emit_test(emitter, SpvOpINotEqual, most, fewest));
}

void barriers_check(struct state *state)
{
    struct emitter *emitter = &state->emitter;
    struct instruction *after_kernel = emitter->place;
    instruction_list barriers = {0};
    for (size_t i = 0; i < state->graph.code.count; i++) {
        struct instruction *barrier = state->graph.code.items[i].instruction;
        if (is_barrier_of(state, barrier, SpvScopeSubgroup)) {
            state_note(state, barrier,
                       "a subgroup's barrier is not checked, and does not count against races");
        }
        if (!barriers_is_of_group(state, barrier)) {
            continue;
        }
        order_cells(state, barrier);
        uint32_t visits = count_visits(state, barrier);
        emitter->place = after_kernel;
        if (state_checks(state, CHECK_BARRIER)) {
            library_call(
                &state->library, "enter_visits",
                IDS(emit_number(emitter, (uint32_t)barriers.count), emit_load(emitter, visits)));
            *arena_push(state->arena, &barriers) = barrier;
        }
    }
    uint32_t is_last =
        barriers.count ? library_call(&state->library, "is_last_of_group", NULL, 0) : 0;
    for (uint32_t i = 0; i < barriers.count; i++) {
        compare_visits(state, barriers.items[i], i, is_last);
    }
}

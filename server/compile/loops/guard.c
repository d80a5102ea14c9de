// The pass that lets the engine stop a kernel, and that notices when the driver ends a loop early.
#include "server/compile/loops/guard.h"

#include "proto/protocol.h"
#include "server/base/arithmetic.h"
#include "server/compile/loops/demote.h"
#include "server/compile/loops/edit.h"
#include "server/compile/loops/status.h"
#include "server/compile/loops/unroll.h"
#include "server/compile/loops/work.h"
#include "server/compile/passes/passes.h"
#include "server/spirv/link.h"

static const uint32_t checks_code[] =
#include "loop_checks.inc"
    ;

// Work is in SPIR-V instructions, of which a driver makes about a third as many of its own.
enum {
    // A kernel whose loops are all short gets no checks if a thread's whole work is less than this.
    SHORT_KERNEL_WORK = 2048,
    // A loop is unrolled up to this much work, and this many turns. More would make its checks
    // cheaper still, and the driver's compiling slower.
    UNROLLED_WORK = 1024,
    MOST_UNROLLED_TURNS = 16,
    LONGEST_PERIOD = 4096, // in turns, between two checks
    // The most that one check adds to a thread's work. The estimate for a turn that has loops in it
    // is an upper bound, and far too high if they are short.
    HIGHEST_CHARGE = LOOP_POLL_WORK / 64,
    // The word that a group's threads agree through, and the padding that a driver may give it.
    PROPOSAL_BYTES = 16,
    // As in checks.glsl.
    FIRST_CHECKED_GROUP = 64,
};

struct guard {
    struct emitter emitter;
    struct library library;
    struct unroller unroller;
    bool polls;        // loops look for the engine's request
    bool detects_cut;  // the driver ends long loops by itself
    bool groups_agree; // the kernel has barriers, so a group's threads must leave together
};

// What is done to a loop. All are planned before any is edited, which outdates the forest.
struct plan {
    struct loop *loop;
    uint32_t number;
    bool is_checked;
    uint32_t unrolled_turns; // 1 if it is not unrolled
    bool has_steady_counter;
    struct counter counter;
};

static uint32_t power_of_two_up_to(uint64_t limit)
{
    uint32_t power = 1;
    while (UINT64_C(2) * power <= limit) {
        power *= 2;
    }
    return power;
}

static uint32_t choose_unrolled_turns(const struct module *module, const struct loop *loop)
{
    const struct work *turn = &loop->turn;
    // Threads that work together must stay in step, which a driver need not keep across copies.
    if (turn->has_barrier || turn->has_subgroup_operation || !unroll_is_possible(module, loop)) {
        return 1;
    }
    return power_of_two_up_to(smaller(UNROLLED_WORK / turn->instructions, MOST_UNROLLED_TURNS));
}

// Counts the turns of a loop, each of which is `step` of the kernel's own, and perhaps checks it.
static void add_checks(struct guard *guard, struct loop *loop, uint32_t loop_number, uint32_t step,
                       bool is_checked)
{
    struct emitter *emitter = &guard->emitter;
    if (!is_checked && !guard->detects_cut) {
        return;
    }
    uint32_t variable = demote_add_variable(emitter, loop->function, emitter->uint);
    emitter->place = edit_add_entry(emitter, loop);
    emit_store(emitter, variable, emit_number(emitter, 0));
    emit_before(emitter, loop->back_edge);
    uint32_t turns =
        emit_uint(emitter, SpvOpIAdd, emit_load(emitter, variable), emit_number(emitter, step));
    emit_store(emitter, variable, turns);

    uint32_t number = emit_number(emitter, loop_number);
    if (guard->detects_cut) {
        library_call(&guard->library, "count_turn", IDS(number, turns));
    }
    if (is_checked) {
        uint32_t period =
            power_of_two_up_to(smaller(LOOP_CHECK_WORK / loop->turn.instructions, LONGEST_PERIOD));
        // A thread that the driver cuts short would seldom do enough work to poll.
        uint32_t charge = guard->detects_cut
                              ? LOOP_POLL_WORK
                              : (uint32_t)smaller(period * loop->turn.instructions, HIGHEST_CHARGE);
        const char *check =
            guard->groups_agree && loop->turn.has_barrier ? "group_must_leave" : "must_leave";
        uint32_t leaves = library_call(
            &guard->library, check,
            IDS(number, turns, emit_number(emitter, period), emit_number(emitter, charge)));
        edit_leave_if(emitter, loop, leaves);
    }
}

static void guard_loop(struct guard *guard, const struct plan *plan)
{
    struct loop *loop = plan->loop;
    const struct counter *counter = &plan->counter;
    uint32_t count = plan->unrolled_turns;
    if (count == 1) {
        add_checks(guard, loop, plan->number, 1, plan->is_checked);
    } else if (plan->has_steady_counter) {
        struct loop unrolled = unroll_counted_loop(&guard->unroller, loop, counter, count);
        add_checks(guard, &unrolled, plan->number, count, true);
        // The old loop takes the last few turns, unless its counter passes the bound by wrapping.
        bool may_wrap = counter->relation.equal || counter_stride(counter) > 1;
        add_checks(guard, loop, plan->number, 1, may_wrap);
    } else {
        unroll_loop(&guard->unroller, loop, count);
        add_checks(guard, loop, plan->number, count, true);
    }
}

// A barrier that orders only buffers would not show one thread's proposal to the others.
static void order_shared_memory(struct emitter *emitter, struct instruction *barrier)
{
    enum {
        MEMORY_SCOPE = 1,
        SEMANTICS = 2
    };
    uint64_t scope = 0;
    uint64_t semantics = 0;
    module_constant_bits(emitter->module, barrier->operands[MEMORY_SCOPE], 0, &scope);
    module_constant_bits(emitter->module, barrier->operands[SEMANTICS], 0, &semantics);
    if (scope == SpvScopeSubgroup || scope == SpvScopeInvocation) {
        barrier->operands[MEMORY_SCOPE] = emit_number(emitter, SpvScopeWorkgroup);
    }
    semantics &= ~(uint64_t)(SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
                             SpvMemorySemanticsSequentiallyConsistentMask);
    semantics |= SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask;
    barrier->operands[SEMANTICS] = emit_number(emitter, (uint32_t)semantics);
}

static void count_barriers(struct guard *guard)
{
    struct emitter *emitter = &guard->emitter;
    for (struct instruction *item = emitter->entry; item; item = item->next) {
        if (instruction_is_group_barrier(emitter->module, item)) {
            order_shared_memory(emitter, item);
            emit_after(emitter, item);
            library_call(&guard->library, "count_barrier", NULL, 0);
        }
    }
}

static void wrap_entry(struct guard *guard)
{
    struct emitter *emitter = &guard->emitter;
    struct instruction *entry = emitter->entry;
    const struct instruction *kernel = module_definition(emitter->module, entry->operands[1]);
    entry->operands[1] =
        library_function(&guard->library, guard->groups_agree ? "run_group" : "run_thread")->id;
    for (struct instruction *mode = entry; mode->op != SpvOpFunction; mode = mode->next) {
        if (mode->op == SpvOpExecutionMode || mode->op == SpvOpExecutionModeId) {
            mode->operands[0] = entry->operands[1];
        }
    }
    emit_at_end(emitter, library_function(&guard->library, "call_kernel"));
    emit(emitter, SpvOpFunctionCall, kernel->type, IDS(kernel->id));
    if (guard->detects_cut) {
        library_call(&guard->library, "detect_cut", NULL, 0);
    }
}

// Adds the loop's place to the compilation's list, and returns its number there.
static uint32_t number_loop(struct compilation *compilation, const struct loop *loop)
{
    struct arena *arena = compilation->arena;
    uint32_t number = (uint32_t)compilation->loops.count + 1;
    if (number > LOOP_HIGHEST_NUMBER) {
        return 0;
    }
    struct location location = loop->declaration->location;
    *arena_push(arena, &compilation->loops) =
        location.file ? arena_print(arena, "%.200s:%u", location.file, location.line)
                      : arena_print(arena, "%.200s (which has no line numbers), loop %u",
                                    compilation->request.files.items[0].name, number);
    return number;
}

static void guard_loops(struct guard *guard, struct compilation *compilation,
                        const struct loop_forest *forest, uint32_t first_temporary)
{
    size_t count = forest->loops.count;
    struct plan *plans = arena_allocate(compilation->arena, count, sizeof *plans);
    guard->unroller =
        (struct unroller){&guard->emitter, forest,
                          arena_allocate(compilation->arena, forest->id_count, sizeof(uint32_t))};
    bool counts_barriers = false;
    for (size_t i = 0; i < count; i++) {
        struct loop *loop = forest->loops.items[i];
        bool is_checked = guard->polls && loop->needs_check;
        plans[i] = (struct plan){loop, number_loop(compilation, loop), is_checked,
                                 is_checked ? choose_unrolled_turns(forest->module, loop) : 1};
        plans[i].has_steady_counter =
            plans[i].unrolled_turns > 1 &&
            counter_find(forest, loop, first_temporary, &plans[i].counter) &&
            counter_is_steady(forest, loop, &plans[i].counter);
        counts_barriers |= loop->needs_check && loop->turn.has_barrier;
    }
    if (guard->polls) {
        edit_return_if_unreachable(&guard->emitter);
    }
    if (guard->polls && guard->groups_agree && counts_barriers) {
        count_barriers(guard);
    }
    for (size_t i = 0; i < count; i++) {
        guard_loop(guard, &plans[i]);
    }
}

// Mesa miscounts the turns of a loop whose counter wraps around, and unrolls it that many times.
static void keep_wrapping_loops_rolled(const struct loop_forest *forest, uint32_t first_temporary)
{
    for (size_t i = 0; i < forest->loops.count; i++) {
        struct loop *loop = forest->loops.items[i];
        struct counter counter;
        if (counter_find(forest, loop, first_temporary, &counter) && counter_must_wrap(&counter)) {
            edit_forbid_unrolling(forest->module, loop);
        }
    }
}

static void warn_of_no_checks(struct compilation *compilation)
{
    if (compilation->target.loop_checks != WHEN_NEVER) {
        compilation_warn(compilation, "its loops cannot be stopped at the time limit: that needs "
                                      "one more buffer than this kernel has room for");
    }
    if (compilation->target.loop_limit) {
        compilation_warn(compilation,
                         arena_print(compilation->arena,
                                     "its loops have no checks, and the device's driver silently "
                                     "ends a thread's loops after %u turns in all",
                                     compilation->target.loop_limit));
    }
}

enum status pass_guard_loops(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    const struct target *target = &compilation->target;
    struct loop_forest forest = loop_forest_find(module);
    if (forest.loops.count == 0) {
        return STATUS_OK;
    }
    struct guard guard = {emitter_make(module, compilation->entry)};
    uint32_t first_temporary = (uint32_t)module->ids.count;
    demote_loop_values(&guard.emitter, &forest);
    forest = loop_forest_find(module);
    keep_wrapping_loops_rolled(&forest, first_temporary);
    struct work work = work_measure(
        &forest, module_definition(module, compilation->entry->operands[1]), first_temporary);
    if (work.instructions < SHORT_KERNEL_WORK) {
        return STATUS_OK;
    }
    struct binding_count bindings = compilation_count_bindings(compilation);
    if (target->loop_checks == WHEN_NEVER || bindings.all == LIMIT_KERNEL_RESOURCES ||
        bindings.storage_buffers == target->storage_buffers) {
        warn_of_no_checks(compilation);
        return STATUS_OK;
    }
    // Where the driver ends every thread's loops soon, stopping the later groups is enough.
    guard.detects_cut = target->loop_limit != 0;
    guard.polls = !guard.detects_cut || target->loop_checks == WHEN_ALWAYS;
    guard.groups_agree = work.has_barrier && limits_measure_memory(module).group + PROPOSAL_BYTES <=
                                                 target->group_memory;
    const uint32_t constants[] = {[1] = guard.polls ? FIRST_CHECKED_GROUP : 0};
    guard.library =
        (struct library){&guard.emitter, .binding = bindings.all, .constants = constants};
    if (library_open(&guard.library, (struct text){(const char *)checks_code, sizeof checks_code},
                     error)) {
        return error->status;
    }
    guard_loops(&guard, compilation, &forest, first_temporary);
    wrap_entry(&guard);
    return STATUS_OK;
}

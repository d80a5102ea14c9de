// Applies the checks to each instruction of a kernel, and wraps it in the code that reports them.
#include "server/compile/sanitize/sanitize.h"

#include "proto/protocol.h"
#include "server/base/arithmetic.h"
#include "server/compile/passes/passes.h"
#include "server/compile/sanitize/checks.h"
#include "server/compile/sanitize/describe.h"
#include "server/compile/sanitize/print.h"

static const uint32_t checks_code[] =
#include "sanitize_checks.inc"
    ;

// The numbers of the constants in checks.glsl.
enum constant {
    GROUP_WIDTH = 1,
    GROUP_HEIGHT,
    GROUP_DEPTH,
    LOCAL_BITS,
    FIRST_SITE,
    HAS_BARRIERS,
    IN_SHARED,
    GROUP_WORDS,
    TALLIES,
    SHARED_TALLIES,
    SHARED_CELLS,
    CONSTANTS
};

enum {
    ENTRY_FUNCTION = 1,
    SHARED_PADDING_BYTES = 64, // a driver aligns each variable as it likes
};

static void choose_constants(const struct state *state, uint32_t constants[CONSTANTS])
{
    const struct compilation *compilation = state->compilation;
    const uint32_t *size = compilation->interface.group_size;
    memcpy(constants + GROUP_WIDTH, size, 3 * sizeof *size);
    constants[LOCAL_BITS] = shadow_local_bits(size);
    constants[FIRST_SITE] = SHADOW_FIRST_SITE(compilation->interface.parameters.count);

    uint32_t barriers = barriers_count(state);
    uint32_t tallies = barriers && state_checks(state, CHECK_BARRIER) ? 1 + 2 * barriers : 0;
    uint64_t bytes = limits_measure_memory(state->module).group + SHARED_PADDING_BYTES +
                     tallies * sizeof(uint32_t) + state->group_cells * sizeof(uint64_t);
    bool in_shared = bytes <= compilation->target.group_memory &&
                     target_has(&compilation->target, "shaderSharedInt64Atomics");
    constants[HAS_BARRIERS] = barriers > 0;
    constants[IN_SHARED] = in_shared;
    constants[GROUP_WORDS] = in_shared ? 0 : tallies + state->group_cells;
    constants[TALLIES] = tallies;
    constants[SHARED_TALLIES] = in_shared && tallies ? tallies : 1;
    constants[SHARED_CELLS] = in_shared && state->group_cells ? state->group_cells : 1;
}

static void check_step(struct state *state, struct step step)
{
    struct memory_access access;
    if (access_read(state, step.instruction, &access) && (access.memory || access.place.depth)) {
        access.order = step.order;
        access_begin(state, &access);
        ranges_check_access(state, &access);
        races_check_access(state, &access);
        if (state_checks(state, CHECK_NOT_FINITE)) {
            values_check_finite(state, &access);
        }
        if (state_checks(state, CHECK_UNSET)) {
            values_check_parameters(state, &access);
        }
    }
    if (state_checks(state, CHECK_OUT_OF_RANGE)) {
        ranges_check_component(state, step.instruction);
    }
    if (state_checks(state, CHECK_UNINITIALIZED)) {
        uninitialized_check(state, step);
    }
}

static void check_assertions(struct state *state)
{
    debug_call_list calls = print_find_calls(state->module);
    for (size_t i = 0; i < calls.count && state_checks(state, CHECK_ASSERT); i++) {
        if (calls.items[i].is_assertion) {
            values_check_assert(state, calls.items[i].instruction, calls.items[i].text);
        }
    }
}

// A dispatch that is too large for a check says so itself, since an indirect one's size is unknown.
static void note_limits(struct state *state, const uint32_t constants[CONSTANTS])
{
    bool has_cells = false;
    for (size_t i = 0; i < state->compilation->interface.resources.count; i++) {
        has_cells |= state->memories.items[i]->shape != NULL;
    }
    const struct {
        bool applies;
        uint32_t bit;
        const char *sentence;
    } limits[] = {
        {constants[GROUP_WORDS] > 0, PASSED_GROUPS,
         "shared variables and barriers are checked only in the first groups: the others' shadow "
         "memory does not fit"},
        {has_cells && constants[HAS_BARRIERS], PASSED_BARRIERS,
         arena_print(
             state->arena,
             "races in buffers and textures are not checked after a thread's first %u barriers",
             (1U << MOST_BARRIERS_BITS) - 1)},
        {has_cells, PASSED_THREADS,
         "races in buffers and textures are checked only in the first groups: there are too many"},
    };
    uint32_t passed = library_call(&state->library, "limits_passed", NULL, 0);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (limits[i].applies) {
            state_check(
                state, (struct site){CHECK_NOTE, state_locate(state, NULL), "", limits[i].sentence},
                emit_has_bits(&state->emitter, passed, limits[i].bit));
        }
    }
}

static void offer_sites(struct state *state)
{
    struct emitter *emitter = &state->emitter;
    emit_at_end(emitter, library_function(&state->library, "offer_sites"));
    for (uint32_t i = 0; i < state->sites.count; i++) {
        const struct site *site = &state->sites.items[i];
        uint32_t details[SITE_DETAILS];
        for (size_t j = 0; j < SITE_DETAILS; j++) {
            details[j] =
                site->details[j] ? emit_load(emitter, site->details[j]) : emit_number(emitter, 0);
        }
        uint32_t thread =
            site->names_thread ? details[SITE_DETAILS - 1] : emit_number(emitter, UINT32_MAX);
        uint32_t first = emit(emitter, SpvOpCompositeConstruct, emitter->uint3, details, 3);
        uint32_t last = emit(emitter, SpvOpCompositeConstruct, emitter->uint3, details + 3, 3);
        library_call(
            &state->library, "offer",
            IDS(emit_number(emitter, i), emit_load(emitter, site->count), thread, first, last));
    }
}

// Leaves the emitter after the kernel's call.
static void wrap_kernel(struct state *state)
{
    struct instruction *entry = state->compilation->entry;
    const struct instruction *kernel =
        module_definition(state->module, entry->operands[ENTRY_FUNCTION]);
    uint32_t wrapper = library_function(&state->library, "run_checked")->id;
    entry->operands[ENTRY_FUNCTION] = wrapper;
    for (struct instruction *mode = entry; mode->op != SpvOpFunction; mode = mode->next) {
        if (mode->op == SpvOpExecutionMode || mode->op == SpvOpExecutionModeId) {
            mode->operands[0] = wrapper;
        }
    }
    emit_at_end(&state->emitter, library_function(&state->library, "call_kernel"));
    emit(&state->emitter, SpvOpFunctionCall, kernel->type, IDS(kernel->id));
}

static enum status add_checks(struct compilation *compilation, uint32_t binding,
                              struct writer *description, struct error *error)
{
    if (!target_has(&compilation->target, "shaderBufferInt64Atomics")) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "the sanitizer needs shaderBufferInt64Atomics, which this device lacks");
    }
    uint32_t constants[CONSTANTS] = {0};
    struct state state = {compilation, &compilation->module, compilation->arena,
                          emitter_make(&compilation->module, compilation->entry),
                          .checks = compilation->request.checks};
    state.library = (struct library){&state.emitter, .binding = binding, .constants = constants};
    if (graph_build(&state.graph, &state.emitter, error) ||
        library_open(&state.library, (struct text){(const char *)checks_code, sizeof checks_code},
                     error)) {
        return error->status;
    }
    state.fact_count = state.graph.node_count;
    state.facts = arena_allocate(state.arena, state.fact_count, sizeof *state.facts);
    state.unset_flags =
        arena_allocate(state.arena, compilation->interface.parameters.count + 1, sizeof(uint32_t));
    emit_capability(&state.emitter, SpvCapabilityInt64);
    emit_capability(&state.emitter, SpvCapabilityInt64Atomics);
    cells_plan(&state);
    conflicts_begin(&state);
    choose_constants(&state, constants);

    if (state_checks(&state, CHECK_UNINITIALIZED)) {
        uninitialized_begin(&state);
    }
    for (size_t i = 0; i < state.graph.code.count; i++) {
        check_step(&state, state.graph.code.items[i]);
    }
    uninitialized_end(&state);
    check_assertions(&state);
    wrap_kernel(&state);
    barriers_check(&state);
    note_limits(&state, constants);
    offer_sites(&state);
    describe_sanitizer(&state, constants[GROUP_WORDS], description);
    return STATUS_OK;
}

static debug_call_list find_prints(const struct module *module)
{
    debug_call_list calls = print_find_calls(module);
    size_t kept = 0;
    for (size_t i = 0; i < calls.count; i++) {
        if (!calls.items[i].is_assertion) {
            calls.items[kept++] = calls.items[i];
        }
    }
    calls.count = kept;
    return calls;
}

static enum status instrument(struct compilation *compilation, bool prints, uint32_t binding,
                              struct writer *description, struct error *error)
{
    writer_map(description, 2);
    writer_string(description, "sanitizer");
    if (!compilation->request.checks) {
        writer_nil(description);
    } else if (add_checks(compilation, binding + prints, description, error)) {
        return error->status;
    }
    // The checks copy functions, and the calls in them.
    debug_call_list calls = prints ? find_prints(&compilation->module) : (debug_call_list){0};
    struct emitter emitter = emitter_make(&compilation->module, compilation->entry);
    if (prints && print_emit(&emitter, &calls, binding, error)) {
        return error->status;
    }
    writer_string(description, "formats");
    print_write_formats(&compilation->module, &calls, description);
    if (description->failed) {
        return error_no_memory(error);
    }
    size_t size = description->bytes.count;
    compilation->debug = (struct text){
        memcpy(arena_allocate(compilation->arena, size, 1), description->bytes.items, size), size};
    return STATUS_OK;
}

enum status pass_instrument(struct compilation *compilation, struct error *error)
{
    struct binding_count taken = compilation_count_bindings(compilation);
    size_t room = smaller(LIMIT_KERNEL_RESOURCES - taken.all,
                          compilation->target.storage_buffers - taken.storage_buffers);
    bool checks = compilation->request.checks != 0;
    bool prints = find_prints(&compilation->module).count > 0;
    if (room < checks) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "the sanitizer needs one more buffer than this kernel has room for");
    }
    if (prints && room < 1U + checks) {
        compilation_warn(compilation, "printf prints nothing: it needs one more buffer than this "
                                      "kernel has room for");
        prints = false;
    }
    compilation->debug_bindings = (uint32_t)prints + checks;
    struct writer description = {0};
    if (prints || checks) {
        instrument(compilation, prints, taken.all, &description, error);
    }
    writer_free(&description);
    print_remove_calls(&compilation->module);
    return error->status;
}

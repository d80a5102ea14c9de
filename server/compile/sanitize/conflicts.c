// Finds the accesses that cannot race, whatever their indices, so that they need no check. They are
// the usual ones in a kernel's inner loop: reads of a tile between two barriers, reads of a member
// that is never written, and atomics on a histogram.
//
// An interval is the code that can run after one barrier, or the kernel's start, and before the
// next. A set of intervals is a mask, in which interval n has bit n modulo 64.
#include "server/compile/sanitize/checks.h"

// Adds to the intervals in which a block starts or a function returns. Gives whether that is news.
static bool widen(uint64_t *masks, uint32_t id, uint64_t intervals)
{
    bool is_news = (intervals & ~masks[id]) != 0;
    masks[id] |= intervals;
    return is_news;
}

static uint32_t first_block(const struct module *module, uint32_t function)
{
    const struct instruction *item = module_definition(module, function);
    while (item->op != SpvOpLabel) {
        item = item->next;
    }
    return item->id;
}

static bool follow_control(const struct state *state, uint64_t *masks, struct step step,
                           uint64_t *intervals)
{
    const struct instruction *instruction = step.instruction;
    bool changed = false;
    switch (instruction->op) {
    case SpvOpFunctionCall:
        changed = widen(masks, first_block(state->module, instruction->operands[0]), *intervals);
        *intervals = masks[instruction->operands[0]];
        return changed;
    case SpvOpReturn:
    case SpvOpReturnValue:
        return widen(masks, state->graph.nodes[step.block->id].function->id, *intervals);
    case SpvOpBranch:
    case SpvOpBranchConditional:
    case SpvOpSwitch:
        for (uint32_t i = instruction->op != SpvOpBranch; i < instruction->count; i++) {
            changed |= instruction->is_id[i] && widen(masks, instruction->operands[i], *intervals);
        }
        return changed;
    default:
        return false;
    }
}

static void find_intervals(struct state *state)
{
    const step_list *code = &state->graph.code;
    uint64_t *masks = arena_allocate(state->arena, state->graph.node_count, sizeof *masks);
    state->intervals = arena_allocate(state->arena, code->count + 1, sizeof *state->intervals);
    masks[first_block(state->module, state->compilation->entry->operands[1])] = 1;
    for (bool changed = true; changed;) {
        changed = false;
        uint64_t intervals = 0;
        uint32_t barriers = 0;
        for (size_t i = 0; i < code->count; i++) {
            struct step step = code->items[i];
            if (i == 0 || step.block != code->items[i - 1].block) {
                intervals = masks[step.block->id];
            }
            if (barriers_is_of_group(state, step.instruction)) {
                intervals = UINT64_C(1) << ++barriers % 64;
            }
            state->intervals[i] = intervals;
            changed |= follow_control(state, masks, step, &intervals);
        }
    }
}

// No barrier orders the threads of two groups, and two resources may be bound at different offsets.
static struct footprint footprint_of(const struct state *state, const struct memory_access *access)
{
    struct footprint footprint = {access->memory, access->kind, state->intervals[access->order],
                                  path_to_place(&state->graph, &access->place)};
    if (access->memory->resource) {
        footprint.intervals = UINT64_MAX;
    }
    if (access->memory->resource && !access->image && footprint.path.depth > 1 &&
        cells_of_element(state, access->memory)) {
        footprint.path.indices[1] = ANY_INDEX;
    }
    return footprint;
}

void conflicts_begin(struct state *state)
{
    find_intervals(state);
    for (size_t i = 0; i < state->graph.code.count; i++) {
        struct memory_access access;
        if (access_read(state, state->graph.code.items[i].instruction, &access) && access.memory &&
            access.memory->shape) {
            access.order = i;
            *arena_push(state->arena, &state->footprints) = footprint_of(state, &access);
        }
    }
}

uint32_t conflicts_condition(struct state *state, const struct memory_access *access,
                             struct path part)
{
    if (access->kind == SIGNATURE_WRITE) {
        return ALWAYS; // with itself, in another thread
    }
    struct footprint own = footprint_of(state, access);
    own.path = path_join(own.path, &part);
    bool through_alias = false;
    for (size_t i = 0; i < state->footprints.count; i++) {
        const struct footprint *other = &state->footprints.items[i];
        if (other->memory->shape == own.memory->shape && other->kind != own.kind &&
            other->intervals & own.intervals && path_overlaps(&other->path, &own.path)) {
            if (other->memory == own.memory) {
                return ALWAYS;
            }
            through_alias = true;
        }
    }
    return through_alias ? library_call(&state->library, "checks_aliases", NULL, 0) : NEVER;
}

// The check `race`: each access touches the cells of its memory. `touch` in checks.glsl does the
// rest. A shared variable's cells also tell whether it has been written.
#include "server/compile/sanitize/checks.h"

// One access on its way through its cells.
struct touches {
    struct state *state;
    const struct memory_access *access;
    uint32_t happens;         // a condition
    uint32_t line;            // its bit, once it has touched a cell
    uint32_t flags, claimant; // from the last cell that has a race, or 0 before the first cell
    uint32_t is_unwritten;    // a condition, for the last cell
    bool may_be_unset;        // the memory
    bool has_shadow;          // the value that is read
};

static uint32_t line_bit(struct state *state, const struct memory_access *access)
{
    struct access_line line = {state_locate(state, access->instruction), access->kind};
    struct memory *memory = access->memory;
    size_t index = 0;
    for (; index < memory->lines.count; index++) {
        const struct access_line *old = &memory->lines.items[index];
        if (old->kind == line.kind && old->location.line == line.location.line &&
            strcmp(old->location.file, line.location.file) == 0) {
            break;
        }
    }
    if (index == memory->lines.count) {
        *arena_push(state->arena, &memory->lines) = line;
    }
    return index % CELL_LINES;
}

static uint32_t emit_hash(struct state *state, const struct memory_access *access, uint32_t value)
{
    uint32_t hash = emit_number(&state->emitter, 1);
    leaf_list leaves = value ? access_leaves(state, access, value) : (leaf_list){0};
    for (size_t i = 0; i < leaves.count; i++) {
        uint32_t words[2];
        size_t count = emit_words(&state->emitter, leaves.items[i].id, words);
        for (size_t j = 0; j < count; j++) {
            hash = library_call(&state->library, "mix_hash", IDS(hash, words[j]));
        }
    }
    return hash;
}

static bool sets_value(const struct memory_access *access)
{
    SpvOp op = access->instruction->op;
    return access->kind == SIGNATURE_WRITE || op == SpvOpAtomicStore || op == SpvOpAtomicExchange;
}

static void touch_cell(struct touches *touches, uint32_t cell, uint32_t value, struct path path)
{
    struct state *state = touches->state;
    struct emitter *emitter = &state->emitter;
    const struct memory_access *access = touches->access;
    uint32_t conflicts =
        state_checks(state, CHECK_RACE) ? conflicts_condition(state, access, path) : NEVER;
    if (touches->may_be_unset && sets_value(access)) {
        conflicts = ALWAYS;
    }
    if (conflicts == NEVER) {
        touches->is_unwritten =
            touches->may_be_unset
                ? library_call(&state->library, "is_unwritten", IDS(touches->happens, cell))
                : NEVER;
        return;
    }
    touches->line = line_bit(state, access);
    uint32_t hash = emit_hash(state, access, value);
    uint32_t result = library_call(&state->library, "touch",
                                   IDS(access->memory->resource ? NEVER : ALWAYS,
                                       emit_and(emitter, touches->happens, conflicts), cell,
                                       emit_number(emitter, touches->line),
                                       emit_number(emitter, access->kind), hash));
    uint32_t flags = emit_extract(emitter, result, 0);
    uint32_t raced = touches->flags ? emit_has_bits(emitter, flags, TOUCH_RACED) : ALWAYS;
    touches->flags = emit_select(emitter, raced, flags, touches->flags);
    touches->claimant =
        emit_select(emitter, raced, emit_extract(emitter, result, 1), touches->claimant);
    touches->is_unwritten = emit_has_bits(emitter, flags, TOUCH_UNWRITTEN);
}

static uint32_t add_cells(struct emitter *emitter, uint32_t cell, uint64_t count)
{
    return count ? emit_uint(emitter, SpvOpIAdd, cell, emit_number(emitter, (uint32_t)count))
                 : cell;
}

// Touches the cells of a part of the value that is read or written. Returns that part's shadow, if
// the access has one.
static uint32_t touch_part(struct touches *touches, const struct shape *shape,
                           const struct instruction *type, uint32_t cell, uint32_t value,
                           struct path path)
{
    struct state *state = touches->state;
    struct emitter *emitter = &state->emitter;
    const struct memory_access *access = touches->access;
    if (access->kind == SIGNATURE_READ &&
        !demand_includes(&state->graph, access->instruction->id, path)) {
        return touches->has_shadow ? uninitialized_shadow(state, type, ALWAYS) : 0;
    }
    if (!shape->parts) {
        touch_cell(touches, cell, value, path);
        return touches->has_shadow
                   ? uninitialized_shadow(state, type, emit_not(emitter, touches->is_unwritten))
                   : 0;
    }
    size_t count = type_part_count(state->module, type);
    uint32_t *shadows = arena_allocate(state->arena, count + 1, sizeof *shadows);
    uint64_t offset = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct shape *part = &shape->parts[type->op == SpvOpTypeStruct ? i : 0];
        shadows[i] = touch_part(touches, part, type_part(state->module, type, i),
                                add_cells(emitter, cell, offset),
                                value ? emit_extract(emitter, value, i) : 0, path_into(path, i));
        offset += part->cells;
    }
    return touches->has_shadow ? emit(emitter, SpvOpCompositeConstruct, type->id, shadows, count)
                               : 0;
}

static void touch_place(struct touches *touches, uint32_t cell)
{
    struct state *state = touches->state;
    struct emitter *emitter = &state->emitter;
    const struct memory_access *access = touches->access;
    const struct shape *shape = access->memory->shape;
    const struct instruction *type = module_pointee(state->module, access->place.variable);
    for (size_t depth = 0; depth < access->place.depth; depth++) {
        uint32_t member = access_member(state->module, &access->place, depth, type);
        if (shape->parts && type->op != SpvOpTypeStruct) {
            uint32_t stride = emit_number(emitter, (uint32_t)shape->parts->cells);
            cell = emit_uint(emitter, SpvOpIAdd, cell,
                             emit_uint(emitter, SpvOpIMul, access->indices[depth], stride));
        }
        uint64_t skipped = 0;
        for (uint32_t i = 0; shape->parts && i < member; i++) {
            skipped += shape->parts[i].cells;
        }
        cell = add_cells(emitter, cell, skipped);
        shape = shape->parts ? &shape->parts[member] : shape;
        type = type_part(state->module, type, member);
    }
    uint32_t shadow = touch_part(touches, shape, type, cell, access->value, (struct path){0});
    if (touches->has_shadow) {
        state->facts[access->instruction->id].shadow = shadow;
    }
}

static void touch_texel(struct touches *touches, uint32_t first_cell)
{
    struct emitter *emitter = &touches->state->emitter;
    const struct memory_access *access = touches->access;
    uint32_t cell = access->indices[access->axes - 1];
    for (uint32_t axis = access->axes - 1; axis--;) {
        cell =
            emit_uint(emitter, SpvOpIAdd, emit_uint(emitter, SpvOpIMul, cell, access->extent[axis]),
                      access->indices[axis]);
    }
    if (access->level) {
        uint32_t is_first = emit_test(emitter, SpvOpIEqual, access->level, emit_number(emitter, 0));
        touches->happens = emit_and(emitter, touches->happens, is_first);
    }
    touch_cell(touches, emit_uint(emitter, SpvOpIAdd, first_cell, cell), access->value,
               (struct path){0});
}

// Adds the conditions under which the memory has cells, and returns its first.
static uint32_t find_cells(struct touches *touches)
{
    struct state *state = touches->state;
    struct emitter *emitter = &state->emitter;
    struct memory *memory = touches->access->memory;
    if (!memory->resource) {
        return emit_number(emitter, memory->first_cell);
    }
    uint32_t first = state_resource_info(state, memory, 1);
    uint32_t has_cells = emit_test(emitter, SpvOpINotEqual, first, emit_number(emitter, 0));
    touches->happens = emit_and(emitter, touches->happens, has_cells);
    return first;
}

static void report_race(const struct touches *touches)
{
    struct state *state = touches->state;
    const struct memory_access *access = touches->access;
    struct site site = access_site(state, access, CHECK_RACE);
    site.message = arena_print(
        state->arena, "%s %s, with no barrier between this and " DETAIL_MARK "o3",
        access_verb(access->kind), access_describe(state, access, access->place.depth, &site));
    site.memory = access->memory;
    site.kind = access->kind;
    site.line_bit = touches->line;
    site.details[3] = touches->flags;
    site.details[4] = touches->claimant;
    state_check(state, site, emit_has_bits(&state->emitter, touches->flags, TOUCH_RACED));
}

// Most atomics use the old value, though the kernel may never see it.
static void report_unset_atomic(const struct touches *touches)
{
    struct state *state = touches->state;
    const struct memory_access *access = touches->access;
    const struct instruction *atomic = access->instruction;
    if (atomic->op == SpvOpAtomicStore ||
        (atomic->op == SpvOpAtomicExchange &&
         !demand_includes(&state->graph, atomic->id, (struct path){0}))) {
        return;
    }
    struct site site = access_site(state, access, CHECK_UNINITIALIZED);
    site.message = arena_print(state->arena, "atomically uses %s before it is set",
                               access_describe(state, access, access->place.depth, &site));
    state_check(state, site, touches->is_unwritten);
}

void races_check_access(struct state *state, const struct memory_access *access)
{
    if (!access->memory || !access->memory->shape) {
        return;
    }
    bool may_be_unset = state->facts[access->place.variable->id].unset_name != NULL;
    struct touches touches = {
        state,
        access,
        emit_and(&state->emitter, access->matters, access->in_range),
        .may_be_unset = may_be_unset,
        .has_shadow = may_be_unset && access->kind == SIGNATURE_READ,
    };
    uint32_t first_cell = find_cells(&touches);
    (access->image ? touch_texel : touch_place)(&touches, first_cell);
    if (touches.flags && state_checks(state, CHECK_RACE)) {
        report_race(&touches);
    }
    if (may_be_unset && access->kind == SIGNATURE_ATOMIC) {
        report_unset_atomic(&touches);
    }
}

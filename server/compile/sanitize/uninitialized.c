// The check `uninitialized`.
//
// Copying a value that was never set is no mistake: a struct may be passed around half filled.
// Computing with one is, and so is storing it where other threads can see it. So each value that
// may be unset gets a shadow of the same type, with a zero for each scalar that is unset. An
// instruction that only moves data is repeated on the shadows, and any other tests them.
#include "server/compile/sanitize/checks.h"

enum {
    LONGEST_CONSTANT = 65000 // an instruction can have just under 65,536 operands
};

// The operands that an instruction only moves into its result: each `step`-th from `first` to
// `end`.
struct moved {
    uint32_t first, end, step;
};

static struct moved moved_by(const struct instruction *instruction)
{
    switch (instruction->op) {
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpCompositeExtract:
    case SpvOpVectorExtractDynamic:
    case SpvOpTranspose:
        return (struct moved){0, 1, 1};
    case SpvOpCompositeInsert:
    case SpvOpVectorInsertDynamic:
    case SpvOpVectorShuffle:
        return (struct moved){0, 2, 1};
    case SpvOpCompositeConstruct:
        return (struct moved){0, instruction->count, 1};
    case SpvOpSelect:
        return (struct moved){1, 3, 1};
    case SpvOpPhi:
        return (struct moved){0, instruction->count, 2};
    default:
        return (struct moved){0, 0, 1};
    }
}

static bool is_own(SpvStorageClass storage)
{
    return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
}

static bool is_pointer(const struct state *state, uint32_t id)
{
    const struct instruction *value = module_definition(state->module, id);
    return value->type && module_definition(state->module, value->type)->op == SpvOpTypePointer;
}

// NULL for a value that is always set. A variable's pointer is one, whatever the variable holds.
static const char *unset_name(const struct state *state, uint32_t id)
{
    return id < state->fact_count && !is_pointer(state, id) ? state->facts[id].unset_name : NULL;
}

static uint32_t function_of(const struct state *state, const struct instruction *block)
{
    return state->graph.nodes[block->id].function->id;
}

// ---- Which values may be unset

static bool is_set_before_each_read(const struct state *state, const struct instruction *variable)
{
    const step_list *accesses = &state->graph.nodes[variable->id].accesses;
    const struct step *store = NULL;
    for (size_t i = 0; i < accesses->count && !store; i++) {
        const struct instruction *access = accesses->items[i].instruction;
        store = access->op == SpvOpStore && access->operands[0] == variable->id
                    ? &accesses->items[i]
                    : NULL;
    }
    for (size_t i = 0; i < accesses->count; i++) {
        if (accesses->items[i].instruction->op == SpvOpLoad &&
            (!store || !graph_dominates(&state->graph, store->order, accesses->items[i].order))) {
            return false;
        }
    }
    return true;
}

// HLSL's static variables start at zero.
static bool starts_unset(const struct state *state, const struct instruction *variable)
{
    SpvStorageClass storage = variable->operands[0];
    bool is_hlsl = state->compilation->request.language == LANGUAGE_HLSL;
    return variable->count == 1 &&
           (storage == SpvStorageClassFunction || storage == SpvStorageClassWorkgroup ||
            (storage == SpvStorageClassPrivate && !is_hlsl));
}

static bool has_constants(const struct module *module, const struct instruction *type)
{
    uint64_t count = type_part_count(module, type);
    bool all_have = count <= LONGEST_CONSTANT;
    for (uint32_t i = 0; all_have && i < (type->op == SpvOpTypeStruct ? count : count > 0); i++) {
        all_have = has_constants(module, type_part(module, type, i));
    }
    return all_have;
}

// Returns whether that is news.
static bool mark(struct state *state, uint32_t id, const char *name)
{
    if (!name || state->facts[id].unset_name) {
        return false;
    }
    const struct instruction *value = module_definition(state->module, id);
    if (!has_constants(state->module, value->op == SpvOpVariable
                                          ? module_pointee(state->module, value)
                                          : module_type_of(state->module, id))) {
        state_note(state, value, "an array is too long to be checked for unset values");
        return false;
    }
    state->facts[id].unset_name = name;
    return true;
}

static void mark_sources(struct state *state)
{
    for (struct instruction *item = state->module->first; item; item = item->next) {
        if (item->id >= state->fact_count) {
            continue;
        }
        if (item->op == SpvOpUndef) {
            mark(state, item->id, "a value");
        } else if (item->op == SpvOpVariable && starts_unset(state, item)) {
            const struct memory *memory = state->facts[item->id].memory;
            const char *name = graph_name(&state->graph, item->id);
            if (memory ? memory->shape != NULL : !is_set_before_each_read(state, item)) {
                // glslang passes arguments through variables of this name.
                mark(state, item->id, name && strcmp(name, "param") != 0 ? name : "a value");
            }
        }
    }
}

static bool spread_through_call(struct state *state, const struct instruction *call)
{
    const struct node *nodes = state->graph.nodes;
    bool changed = mark(state, call->id, state->facts[call->operands[0]].unset_name);
    for (uint32_t id = nodes[call->operands[0]].parameters; id; id = nodes[id].parameters) {
        changed |= mark(state, id, unset_name(state, nodes[id].argument));
    }
    return changed;
}

static bool spread(struct state *state, struct step step)
{
    const struct instruction *instruction = step.instruction;
    const uint32_t *operands = instruction->operands;
    if (instruction->op == SpvOpLoad) {
        uint32_t variable = graph_place(&state->graph, operands[0]).variable->id;
        return mark(state, instruction->id, state->facts[variable].unset_name);
    }
    if (instruction->op == SpvOpStore) {
        struct place place = graph_place(&state->graph, operands[0]);
        return is_own(place.storage) &&
               mark(state, place.variable->id, unset_name(state, operands[1]));
    }
    if (instruction->op == SpvOpFunctionCall) {
        return spread_through_call(state, instruction);
    }
    if (instruction->op == SpvOpReturnValue) {
        return mark(state, function_of(state, step.block), unset_name(state, operands[0]));
    }
    bool changed = false;
    struct moved moved = moved_by(instruction);
    for (uint32_t i = moved.first; i < moved.end; i += moved.step) {
        changed |= mark(state, instruction->id, unset_name(state, operands[i]));
    }
    return changed;
}

// ---- Shadows

static uint32_t all_set(struct state *state, const struct instruction *type)
{
    struct module *module = state->module;
    if (type_is_scalar(type)) {
        // Any value but zero will do, except a denormal float, which a GPU may take for zero.
        return module_constant(module, type->id,
                               type->op == SpvOpTypeFloat ? UINT64_C(1) << (type->operands[0] - 2)
                                                          : 1);
    }
    if (!state->facts[type->id].all_set) {
        size_t count = type_part_count(module, type);
        struct operand *parts = arena_allocate(state->arena, count + 1, sizeof *parts);
        for (size_t i = 0; i < count; i++) {
            parts[i] = ID(all_set(state, type_part(module, type, i)));
        }
        state->facts[type->id].all_set = emit_global(
            &state->emitter, module_make(module, SpvOpConstantComposite, type->id, parts, count));
    }
    return state->facts[type->id].all_set;
}

uint32_t uninitialized_shadow(struct state *state, const struct instruction *type,
                              uint32_t condition)
{
    if (condition == ALWAYS || type_is_scalar(type)) {
        return emit_select(&state->emitter, condition, all_set(state, type),
                           module_null(state->module, type->id));
    }
    size_t count = type_part_count(state->module, type);
    uint32_t *parts = arena_allocate(state->arena, count + 1, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i] = i == 0 || type->op == SpvOpTypeStruct
                       ? uninitialized_shadow(state, type_part(state->module, type, i), condition)
                       : parts[0];
    }
    return emit(&state->emitter, SpvOpCompositeConstruct, type->id, parts, count);
}

static uint32_t shadow_of(struct state *state, uint32_t value)
{
    uint32_t shadow = unset_name(state, value) ? state->facts[value].shadow : 0;
    return shadow ? shadow : all_set(state, module_type_of(state->module, value));
}

// A variable's shadow is a global variable, so that functions reach it with no new parameter.
static void shadow_variable(struct state *state, struct instruction *variable)
{
    struct emitter *emitter = &state->emitter;
    const struct instruction *type = module_pointee(state->module, variable);
    uint32_t shadow = emit_variable(emitter, type->id);
    state->facts[variable->id].shadow = shadow;
    if (variable->operands[0] == SpvStorageClassFunction) {
        emit_after(emitter, variable);
    } else {
        state_go_before_kernel(state);
    }
    emit_store(emitter, shadow,
               starts_unset(state, variable) ? module_null(state->module, type->id)
                                             : all_set(state, type));
}

static void add_shadow(struct state *state, struct instruction *value)
{
    struct emitter *emitter = &state->emitter;
    struct fact *fact = &state->facts[value->id];
    if (value->op == SpvOpUndef) {
        fact->shadow = module_null(state->module, value->type);
    } else if (value->op == SpvOpVariable && is_own(value->operands[0])) {
        shadow_variable(state, value);
    } else if (value->op == SpvOpFunction || value->op == SpvOpFunctionParameter) {
        fact->shadow_carrier = emit_variable(emitter, value->type);
    }
    if (value->op == SpvOpFunctionParameter) {
        emit_at_start(emitter, value);
        fact->shadow = emit_load(emitter, fact->shadow_carrier);
    }
}

void uninitialized_begin(struct state *state)
{
    mark_sources(state);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < state->graph.code.count; i++) {
            changed |= spread(state, state->graph.code.items[i]);
        }
    }
    for (uint32_t id = 1; id < state->fact_count; id++) {
        if (state->facts[id].unset_name) {
            add_shadow(state, module_definition(state->module, id));
        }
    }
}

// The same part of the variable's shadow, or 0 if it has none.
static uint32_t shadow_pointer(struct state *state, uint32_t pointer)
{
    struct place place = graph_place(&state->graph, pointer);
    uint32_t ids[DEEPEST_PATH + 1] = {state->facts[place.variable->id].shadow};
    if (!ids[0] || place.depth == 0) {
        return ids[0];
    }
    memcpy(ids + 1, place.indices, place.depth * sizeof *ids);
    uint32_t type = emit_pointer_type(&state->emitter, SpvStorageClassPrivate,
                                      module_type_of(state->module, pointer)->operands[1]);
    return emit(&state->emitter, SpvOpAccessChain, type, ids, place.depth + 1);
}

static void replace_moved(struct state *state, struct instruction *copy)
{
    struct moved moved = moved_by(copy);
    for (uint32_t i = moved.first; i < moved.end; i += moved.step) {
        copy->operands[i] = shadow_of(state, copy->operands[i]);
    }
}

// A phi may take values that come later, so it gets their shadows at the end.
static void repeat_move(struct state *state, struct instruction *instruction)
{
    struct instruction *copy = emit_copy(&state->emitter, instruction);
    if (copy->op != SpvOpPhi) {
        replace_moved(state, copy);
    }
    state->facts[instruction->id].shadow = module_insert_before(state->module, instruction, copy);
}

void uninitialized_end(struct state *state)
{
    for (size_t i = 0; i < state->graph.code.count; i++) {
        const struct instruction *phi = state->graph.code.items[i].instruction;
        if (phi->op == SpvOpPhi && state->facts[phi->id].shadow) {
            replace_moved(state, module_definition(state->module, state->facts[phi->id].shadow));
        }
    }
}

// ---- Uses

static void check_use(struct state *state, struct instruction *user, uint32_t value)
{
    struct emitter *emitter = &state->emitter;
    struct memory_access access;
    bool is_access = access_read(state, user, &access);
    leaf_list leaves = is_access && access.value == value
                           ? access_leaves(state, &access, shadow_of(state, value))
                           : state_leaves(state, user, shadow_of(state, value));
    bool is_componentwise = demand_is_componentwise(state->module, user, value);
    uint32_t failed = NEVER;
    for (size_t i = 0; i < leaves.count; i++) {
        if (!is_componentwise || demand_includes(&state->graph, user->id, leaves.items[i].path)) {
            failed = emit_or(emitter, failed, emit_is_zero(emitter, leaves.items[i].id));
        }
    }
    if (user->id && !instruction_is_atomic(user)) {
        failed = emit_and(emitter, failed, demand_condition(&state->graph, emitter, user->id));
    }
    const char *name = unset_name(state, value);
    struct site site = {CHECK_UNINITIALIZED, state_locate(state, user), name,
                        arena_print(state->arena, "uses %s%s before it is set",
                                    leaves.count > 1 ? "part or all of " : "", name)};
    state_check(state, site, failed);
}

static void pass_to_call(struct state *state, struct instruction *call)
{
    const struct node *nodes = state->graph.nodes;
    for (uint32_t id = nodes[call->operands[0]].parameters; id; id = nodes[id].parameters) {
        if (state->facts[id].shadow_carrier) {
            emit_store(&state->emitter, state->facts[id].shadow_carrier,
                       shadow_of(state, nodes[id].argument));
        }
    }
    if (state->facts[call->id].unset_name) {
        emit_after(&state->emitter, call);
        state->facts[call->id].shadow =
            emit_load(&state->emitter, state->facts[call->operands[0]].shadow_carrier);
    }
}

// Returns whether that is all that the instruction does with its operands.
static bool follow_transfer(struct state *state, struct step step)
{
    struct emitter *emitter = &state->emitter;
    struct instruction *instruction = step.instruction;
    uint32_t target = 0;
    switch (instruction->op) {
    case SpvOpLoad:
        if ((target = shadow_pointer(state, instruction->operands[0]))) {
            state->facts[instruction->id].shadow = emit_load(emitter, target);
        }
        return true;
    case SpvOpFunctionCall:
        pass_to_call(state, instruction);
        return true;
    case SpvOpStore:
        target = shadow_pointer(state, instruction->operands[0]);
        break;
    case SpvOpReturnValue:
        target = state->facts[function_of(state, step.block)].shadow_carrier;
        break;
    default:
        return false;
    }
    if (target) {
        emit_store(emitter, target,
                   shadow_of(state, instruction->operands[instruction->op == SpvOpStore]));
    }
    return target != 0;
}

void uninitialized_check(struct state *state, struct step step)
{
    struct instruction *instruction = step.instruction;
    emit_before(&state->emitter, instruction);
    if (follow_transfer(state, step)) {
        return;
    }
    struct moved moved = moved_by(instruction);
    for (uint32_t i = 0; i < instruction->count; i++) {
        uint32_t id = instruction->operands[i];
        if (!instruction->is_id[i] || (i >= moved.first && i < moved.end)) {
            continue;
        }
        if (unset_name(state, id)) {
            check_use(state, instruction, id);
        }
        // Such as the second result of modf.
        uint32_t result = instruction->op == SpvOpExtInst && is_pointer(state, id)
                              ? shadow_pointer(state, id)
                              : 0;
        if (result) {
            emit_store(&state->emitter, result,
                       all_set(state, module_pointee(state->module,
                                                     module_definition(state->module, id))));
        }
    }
    if (moved.end && unset_name(state, instruction->id)) {
        repeat_move(state, instruction);
    }
}

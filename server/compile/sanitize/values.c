// The checks that look at one value: `not_finite`, `unset` and `assert`.
#include "server/compile/sanitize/checks.h"

enum {
    FLOAT_EXPONENT = 0x7f800000,
    DOUBLE_EXPONENT = 0x7ff00000,
};

// This tests the bits, since a driver may assume that floats are finite. `bits` gets a float32 that
// is infinite or NaN as the value is.
static uint32_t emit_is_not_finite(struct emitter *emitter, uint32_t value, uint32_t *bits)
{
    uint32_t words[2];
    if (emit_words(emitter, value, words) == 1) {
        *bits = words[0];
        return emit_has_bits(emitter, words[0], FLOAT_EXPONENT);
    }
    uint32_t dropped = emit_number(emitter, ~(uint32_t)(DOUBLE_EXPONENT & ~FLOAT_EXPONENT));
    *bits = emit_uint(emitter, SpvOpBitwiseAnd, words[1], dropped);
    return emit_has_bits(emitter, words[1], DOUBLE_EXPONENT);
}

void values_check_finite(struct state *state, const struct memory_access *access)
{
    struct emitter *emitter = &state->emitter;
    const struct instruction *instruction = access->instruction;
    uint32_t value = access->value;
    if (instruction->op == SpvOpAtomicFAddEXT || instruction->op == SpvOpAtomicExchange ||
        instruction->op == SpvOpAtomicStore) {
        value = instruction->operands[3];
    }
    if (!value || !access->memory || !access->memory->resource) {
        return;
    }
    uint32_t failed = NEVER;
    uint32_t shown = 0;
    leaf_list leaves = access_leaves(state, access, value);
    for (size_t i = 0; i < leaves.count; i++) {
        uint32_t leaf = leaves.items[i].id;
        // A byte-address buffer takes floats as their bits.
        const struct instruction *maker = module_definition(state->module, leaf);
        if (access->memory->resource->is_raw && maker->op == SpvOpBitcast) {
            leaf = maker->operands[0];
        }
        if (module_type_of(state->module, leaf)->op == SpvOpTypeFloat) {
            uint32_t bits;
            uint32_t is_bad = emit_is_not_finite(emitter, leaf, &bits);
            shown = emit_select(emitter, failed, shown, bits);
            failed = emit_or(emitter, failed, is_bad);
        }
    }
    struct site site = access_site(state, access, CHECK_NOT_FINITE);
    site.message = arena_print(state->arena, "stores " DETAIL_MARK "f3 in %s",
                               access_describe(state, access, access->place.depth, &site));
    site.details[3] = shown;
    state_check(state, site, emit_and(emitter, failed, access->in_range));
}

// ---- Parameters

static uint32_t emit_is_unset(struct state *state, uint32_t parameter)
{
    struct emitter *emitter = &state->emitter;
    uint32_t *flag = &state->unset_flags[parameter];
    if (!*flag) {
        struct instruction *place = state_go_before_kernel(state);
        *flag = emit_variable(emitter, emitter->boolean);
        emit_store(emitter, *flag,
                   library_call(&state->library, "is_unset", IDS(emit_number(emitter, parameter))));
        emitter->place = place;
    }
    return emit_load(emitter, *flag);
}

static void check_parameter_at(struct state *state, const struct memory_access *access,
                               uint64_t offset)
{
    const field_list *parameters = &state->compilation->interface.parameters;
    int block = access->memory ? (int)access->memory->index : BLOCK_PUSH_CONSTANTS;
    for (uint32_t i = 0; i < parameters->count; i++) {
        if (parameters->items[i].block == block && parameters->items[i].offset == offset) {
            const char *name = parameters->items[i].names.items[0];
            struct site site = {
                CHECK_UNSET, state_locate(state, access->instruction), name,
                arena_print(state->arena, "uses the parameter %s, which was never set", name)};
            state_check(state, site,
                        emit_and(&state->emitter, access->matters, emit_is_unset(state, i)));
            return;
        }
    }
}

// Numbers, and arrays of them, are one parameter. Structs are flattened into several.
static bool has_struct(const struct module *module, const struct instruction *type)
{
    while (type->op == SpvOpTypeArray) {
        type = type_part(module, type, 0);
    }
    return type->op == SpvOpTypeStruct;
}

static uint64_t offset_of_part(const struct module *module, const struct instruction *type,
                               uint64_t index)
{
    return type->op == SpvOpTypeStruct
               ? module_decoration(module, type->id, (uint32_t)index, SpvDecorationOffset)
               : index * module_decoration(module, type->id, WHOLE, SpvDecorationArrayStride);
}

// The first element of an array stands for all of them.
static void check_parameters_in(struct state *state, const struct memory_access *access,
                                const struct instruction *type, uint64_t offset, struct path path)
{
    if (!demand_includes(&state->graph, access->instruction->id, path)) {
        return;
    }
    if (!has_struct(state->module, type)) {
        check_parameter_at(state, access, offset);
        return;
    }
    bool is_struct = type->op == SpvOpTypeStruct;
    for (uint32_t i = 0; i < (is_struct ? type->count : 1); i++) {
        check_parameters_in(state, access, type_part(state->module, type, i),
                            offset + offset_of_part(state->module, type, i),
                            path_into(path, is_struct ? i : ANY_INDEX));
    }
}

void values_check_parameters(struct state *state, const struct memory_access *access)
{
    const struct module *module = state->module;
    const struct resource *resource = access->memory ? access->memory->resource : NULL;
    if (access->place.storage != SpvStorageClassPushConstant &&
        (!resource || resource->kind != RESOURCE_UNIFORMS)) {
        return;
    }
    const struct instruction *type = module_pointee(module, access->place.variable);
    uint64_t offset = 0;
    for (size_t depth = 0; depth < access->place.depth && has_struct(module, type); depth++) {
        uint64_t index = 0;
        module_constant_bits(module, access->place.indices[depth], 0, &index);
        offset += offset_of_part(module, type, index);
        type = type_part(module, type, index);
    }
    check_parameters_in(state, access, type, offset, (struct path){0});
}

// ---- Assertions

void values_check_assert(struct state *state, struct instruction *instruction, const char *text)
{
    emit_before(&state->emitter, instruction);
    struct site site = {CHECK_ASSERT, state_locate(state, instruction), "an assertion",
                        *text ? arena_print(state->arena, "the assertion %s is false", text)
                              : "the assertion is false"};
    state_check(state, site, ALWAYS);
}

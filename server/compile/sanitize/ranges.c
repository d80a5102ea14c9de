// The check `out_of_range`: indices into buffers, textures, arrays and vectors.
#include "server/base/arithmetic.h"
#include "server/compile/sanitize/checks.h"

static bool is_buffer(const struct memory_access *access)
{
    return access->memory && access->memory->resource &&
           access->memory->resource->kind == RESOURCE_BUFFER;
}

// The length of the array that has a buffer's elements: as declared, or as bound if that is less.
static uint32_t emit_element_count(struct state *state, const struct memory_access *access,
                                   const struct instruction *array)
{
    struct emitter *emitter = &state->emitter;
    const struct instruction *variable = access->place.variable;
    uint32_t declared = (uint32_t)module_length(state->module, array);
    // The engine counts elements of the first block that is declared at a binding.
    if (variable != access->memory->variable) {
        uint32_t last = module_pointee(state->module, variable)->count - 1;
        return declared ? emit_number(emitter, declared)
                        : module_emit(state->module, emitter->place, SpvOpArrayLength,
                                      emitter->uint, OPERANDS(ID(variable->id), LITERAL(last)));
    }
    uint32_t bound = state_resource_info(state, access->memory, 0);
    if (!declared) {
        return bound;
    }
    uint32_t most = emit_number(emitter, declared);
    return emit_select(emitter, emit_test(emitter, SpvOpULessThan, bound, most), bound, most);
}

// Reports the access if `fits` fails, unless an earlier index has failed.
static void require(struct state *state, struct memory_access *access, struct site site,
                    uint32_t fits)
{
    struct emitter *emitter = &state->emitter;
    if (state_checks(state, CHECK_OUT_OF_RANGE)) {
        uint32_t counts = emit_and(emitter, access->matters, access->in_range);
        state_check(state, site, emit_and(emitter, counts, emit_not(emitter, fits)));
    }
    access->in_range = emit_and(emitter, access->in_range, fits);
}

static void check_index(struct state *state, struct memory_access *access, size_t depth,
                        uint32_t length)
{
    struct emitter *emitter = &state->emitter;
    bool is_raw = is_buffer(access) && access->memory->resource->is_raw;
    struct site site = access_site(state, access, CHECK_OUT_OF_RANGE);
    const char *whole = access_describe(state, access, depth, &site);
    site.message = arena_print(
        state->arena, "%s %s, but %s has " DETAIL_MARK "u3 %s", access_verb(access->kind),
        access_describe(state, access, depth + 1, &site), whole, is_raw ? "bytes" : "elements");
    site.details[3] =
        is_raw ? emit_uint(emitter, SpvOpIMul, length, emit_number(emitter, sizeof(uint32_t)))
               : length;
    require(state, access, site,
            emit_test(emitter, SpvOpULessThan, access->indices[depth], length));
}

static void check_indices(struct state *state, struct memory_access *access)
{
    const struct module *module = state->module;
    const struct place *place = &access->place;
    const struct instruction *type = module_pointee(module, place->variable);
    bool has_elements = false;
    for (size_t depth = 0; depth < place->depth; depth++) {
        uint32_t member = access_member(module, place, depth, type);
        uint64_t length = smaller(module_length(module, type), UINT32_MAX);
        uint64_t index;
        if (has_elements) {
            check_index(state, access, depth, emit_element_count(state, access, type));
        } else if (length && (!module_constant_bits(module, place->indices[depth], 0, &index) ||
                              index >= length)) {
            check_index(state, access, depth, emit_number(&state->emitter, (uint32_t)length));
        }
        has_elements =
            depth == 0 && is_buffer(access) && access_is_element_array(module, type, member);
        type = type_part(module, type, member);
    }
}

static void check_level(struct state *state, struct memory_access *access)
{
    struct emitter *emitter = &state->emitter;
    uint32_t levels =
        emit(emitter, SpvOpImageQueryLevels, emitter->uint, IDS(access->image->operands[0]));
    struct site site = access_site(state, access, CHECK_OUT_OF_RANGE);
    site.message = arena_print(
        state->arena, "reads mip level " DETAIL_MARK "i0 of %s, which has " DETAIL_MARK "u1",
        site.subject);
    site.details[0] = access->level;
    site.details[1] = levels;
    require(state, access, site, emit_test(emitter, SpvOpULessThan, access->level, levels));
}

static void check_texel(struct state *state, struct memory_access *access)
{
    static const char *const extents[] = {
        DETAIL_MARK "u3",
        DETAIL_MARK "u3x" DETAIL_MARK "u4",
        DETAIL_MARK "u3x" DETAIL_MARK "u4x" DETAIL_MARK "u5",
    };
    struct emitter *emitter = &state->emitter;
    if (access->level) {
        check_level(state, access);
    }
    struct site site = access_site(state, access, CHECK_OUT_OF_RANGE);
    site.message = arena_print(state->arena, "%s %s, but %s has %s %s", access_verb(access->kind),
                               access_describe(state, access, 0, &site), site.subject,
                               extents[access->axes - 1],
                               access->memory->resource->texture ? "texels" : "elements");
    uint32_t fits = ALWAYS;
    for (uint32_t axis = 0; axis < access->axes; axis++) {
        site.details[SHOWN_INDICES + axis] = access->extent[axis];
        fits = emit_and(
            emitter, fits,
            emit_test(emitter, SpvOpULessThan, access->indices[axis], access->extent[axis]));
    }
    require(state, access, site, fits);
}

void ranges_check_access(struct state *state, struct memory_access *access)
{
    (access->image ? check_texel : check_indices)(state, access);
}

void ranges_check_component(struct state *state, struct instruction *instruction)
{
    struct emitter *emitter = &state->emitter;
    bool reads = instruction->op == SpvOpVectorExtractDynamic;
    if (!reads && instruction->op != SpvOpVectorInsertDynamic) {
        return;
    }
    emit_before(emitter, instruction);
    uint32_t length = module_type_of(state->module, instruction->operands[0])->operands[1];
    uint32_t index = emit_index(emitter, instruction->operands[instruction->count - 1]);
    struct site site = {
        CHECK_OUT_OF_RANGE,
        state_locate(state, instruction),
        "a vector",
        arena_print(state->arena, "%s component " DETAIL_MARK "i0 of a vector of %u",
                    reads ? "reads" : "writes", length),
        .details = {index},
    };
    uint32_t is_past =
        emit_test(emitter, SpvOpUGreaterThanEqual, index, emit_number(emitter, length));
    uint32_t matters = demand_condition(&state->graph, emitter, instruction->id);
    state_check(state, site, emit_and(emitter, matters, is_past));
}

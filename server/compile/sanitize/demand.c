// Finds which reads matter, by following a value forwards to its uses.
#include "server/compile/sanitize/demand.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

#include "server/base/arithmetic.h"

enum {
    // A search that gets this far gives up, and takes the value to be used.
    MOST_VISITS = 256,
    MOST_CONDITION_VISITS = 64,
};

struct search {
    const struct graph *graph;
    struct visit {
        uint32_t value;
        struct path path;
    } visits[MOST_VISITS];
    size_t visit_count;
};

struct path path_into(struct path path, uint32_t index)
{
    if (path.depth < DEEPEST_PATH) {
        path.indices[path.depth++] = index;
    }
    return path;
}

static struct path path_of(const uint32_t *indices, size_t count)
{
    struct path path = {0};
    for (size_t i = 0; i < count; i++) {
        path = path_into(path, indices[i]);
    }
    return path;
}

struct path path_join(struct path outer, const struct path *inner)
{
    for (size_t i = 0; i < inner->depth; i++) {
        outer = path_into(outer, inner->indices[i]);
    }
    return outer;
}

struct path path_to_place(const struct graph *graph, const struct place *place)
{
    struct path path = {0};
    for (size_t i = 0; i < place->depth; i++) {
        uint64_t index;
        bool is_known = module_constant_bits(graph->module, place->indices[i], 0, &index);
        path = path_into(path, is_known ? (uint32_t)index : ANY_INDEX);
    }
    return path;
}

bool path_overlaps(const struct path *a, const struct path *b)
{
    for (size_t i = 0; i < smaller(a->depth, b->depth); i++) {
        if (a->indices[i] != b->indices[i] && a->indices[i] != ANY_INDEX &&
            b->indices[i] != ANY_INDEX) {
            return false;
        }
    }
    return true;
}

static bool is_used(struct search *search, uint32_t value, const struct path *path);

// For a value that is the part `taken` of the one that `path` leads into.
static bool is_used_through(struct search *search, uint32_t value, struct path taken,
                            const struct path *path)
{
    size_t common = smaller(taken.depth, path->depth);
    struct path rest = path_of(path->indices + common, path->depth - common);
    return path_overlaps(&taken, path) && is_used(search, value, &rest);
}

static bool is_used_within(struct search *search, uint32_t value, struct path outer,
                           const struct path *path)
{
    outer = path_join(outer, path);
    return is_used(search, value, &outer);
}

static bool is_used_after_store(struct search *search, const struct instruction *store,
                                const struct path *path)
{
    const struct graph *graph = search->graph;
    struct place place = graph_place(graph, store->operands[0]);
    if (place.storage != SpvStorageClassFunction && place.storage != SpvStorageClassPrivate) {
        return true;
    }
    struct path stored = path_join(path_to_place(graph, &place), path);
    const step_list *accesses = &graph->nodes[place.variable->id].accesses;
    for (size_t i = 0; i < accesses->count; i++) {
        const struct instruction *load = accesses->items[i].instruction;
        place = graph_place(graph, load->operands[0]);
        if (load->op == SpvOpLoad &&
            is_used_through(search, load->id, path_to_place(graph, &place), &stored)) {
            return true;
        }
    }
    return false;
}

static uint32_t component_count(const struct module *module, uint32_t value)
{
    const struct instruction *type = module_type_of(module, value);
    return type->op == SpvOpTypeVector ? type->operands[1] : 1;
}

static bool is_used_in_construct(struct search *search, const struct instruction *user,
                                 uint32_t value, const struct path *path)
{
    const struct module *module = search->graph->module;
    bool is_vector = module_definition(module, user->type)->op == SpvOpTypeVector;
    uint32_t index = 0;
    for (uint32_t i = 0; i < user->count; i++) {
        uint32_t count = is_vector ? component_count(module, user->operands[i]) : 1;
        for (uint32_t j = 0; j < count; j++, index++) {
            if (user->operands[i] == value &&
                (count == 1 ? is_used_within(search, user->id, path_of(&index, 1), path)
                            : (path->depth == 0 || path->indices[0] == j ||
                               path->indices[0] == ANY_INDEX) &&
                                  is_used(search, user->id, &(struct path){{index}, 1}))) {
                return true;
            }
        }
    }
    return false;
}

static bool is_used_in_shuffle(struct search *search, const struct instruction *user,
                               uint32_t value, const struct path *path)
{
    uint32_t first_count = component_count(search->graph->module, user->operands[0]);
    for (uint32_t i = 0; i + 2 < user->count; i++) {
        uint32_t source = user->operands[i + 2];
        bool is_second = source >= first_count;
        source -= is_second ? first_count : 0;
        if (user->operands[is_second] == value &&
            (path->depth == 0 || path->indices[0] == source || path->indices[0] == ANY_INDEX) &&
            is_used(search, user->id, &(struct path){{i}, 1})) {
            return true;
        }
    }
    return false;
}

static bool is_used_in_insert(struct search *search, const struct instruction *user, uint32_t value,
                              const struct path *path)
{
    struct path target = path_of(user->operands + 2, user->count - 2);
    if (user->operands[0] == value) {
        return is_used_within(search, user->id, target, path);
    }
    bool is_replaced = path->depth >= target.depth &&
                       memcmp(path->indices, target.indices, target.depth * sizeof(uint32_t)) == 0;
    return !is_replaced && is_used(search, user->id, path);
}

static bool is_used_in_call(struct search *search, const struct instruction *call, uint32_t value,
                            const struct path *path)
{
    const struct node *nodes = search->graph->nodes;
    for (uint32_t id = nodes[call->operands[0]].parameters; id; id = nodes[id].parameters) {
        if (nodes[id].argument == value && is_used(search, id, path)) {
            return true;
        }
    }
    return false;
}

static bool is_used_after_return(struct search *search, const struct instruction *exit,
                                 const struct path *path)
{
    while (exit->op != SpvOpFunction) {
        exit = exit->previous;
    }
    return is_used(search, search->graph->nodes[exit->id].call->id, path);
}

bool demand_is_componentwise(const struct module *module, const struct instruction *user,
                             uint32_t vector)
{
    SpvOp op = user->op;
    bool is_arithmetic = (op >= SpvOpConvertFToU && op <= SpvOpQuantizeToF16) ||
                         (op >= SpvOpSNegate && op <= SpvOpVectorTimesScalar) ||
                         (op >= SpvOpIsNan && op <= SpvOpNot) || op == SpvOpBitcast;
    uint32_t function = op == SpvOpExtInst ? user->operands[1] : 0;
    bool is_function = (function >= GLSLstd450Round && function <= GLSLstd450Fma) ||
                       (function >= GLSLstd450NMin && function <= GLSLstd450NClamp);
    return (is_arithmetic || is_function) &&
           module_definition(module, user->type)->op == SpvOpTypeVector &&
           component_count(module, user->id) == component_count(module, vector);
}

static bool is_used_by(struct search *search, const struct instruction *user, uint32_t value,
                       const struct path *path)
{
    switch (user->op) {
    case SpvOpCompositeExtract:
        return is_used_through(search, user->id, path_of(user->operands + 1, user->count - 1),
                               path);
    case SpvOpCompositeConstruct:
        return is_used_in_construct(search, user, value, path);
    case SpvOpCompositeInsert:
        return is_used_in_insert(search, user, value, path);
    case SpvOpVectorShuffle:
        return is_used_in_shuffle(search, user, value, path);
    case SpvOpSelect:
        return user->operands[0] == value || is_used(search, user->id, path);
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpPhi:
        return is_used(search, user->id, path);
    case SpvOpStore:
        return is_used_after_store(search, user, path);
    case SpvOpFunctionCall:
        return is_used_in_call(search, user, value, path);
    case SpvOpReturnValue:
        return is_used_after_return(search, user, path);
    default:
        return !demand_is_componentwise(search->graph->module, user, value) ||
               is_used(search, user->id, path);
    }
}

static bool is_used(struct search *search, uint32_t value, const struct path *path)
{
    for (const struct visit *old = search->visits; old < search->visits + search->visit_count;
         old++) {
        if (old->value == value && old->path.depth == path->depth &&
            memcmp(old->path.indices, path->indices, path->depth * sizeof(uint32_t)) == 0) {
            return false;
        }
    }
    if (search->visit_count == MOST_VISITS) {
        return true;
    }
    search->visits[search->visit_count++] = (struct visit){value, *path};
    const instruction_list *users = &search->graph->nodes[value].users;
    for (size_t i = 0; i < users->count; i++) {
        if (is_used_by(search, users->items[i], value, path)) {
            return true;
        }
    }
    return false;
}

bool demand_includes(const struct graph *graph, uint32_t value, struct path path)
{
    struct search search; // too large to clear
    search.graph = graph;
    search.visit_count = 0;
    return is_used(&search, value, &path);
}

// ---- Conditions

struct guard {
    const struct graph *graph;
    struct emitter *emitter;
    const struct node *read;
    size_t visits;
};

// The condition as a scalar that is known before the read, or else 0.
static uint32_t known_condition(const struct guard *guard, uint32_t id)
{
    const struct module *module = guard->graph->module;
    const struct instruction *condition = module_definition(module, id);
    bool is_splat = condition->op == SpvOpCompositeConstruct;
    for (uint32_t i = 1; is_splat && i < condition->count; i++) {
        is_splat = condition->operands[i] == condition->operands[0];
    }
    id = is_splat ? condition->operands[0] : id;
    const struct node *node = &guard->graph->nodes[id];
    bool is_earlier = node->block != guard->read->block || node->order < guard->read->order;
    return is_earlier && module_type_of(module, id)->op == SpvOpTypeBool ? id : 0;
}

// When `user` lets `value` through to its result.
static uint32_t passes_when(struct guard *guard, const struct instruction *user, uint32_t value)
{
    bool is_choice = user->op == SpvOpSelect && user->operands[1] != user->operands[2];
    if (!is_choice && user->op != SpvOpLogicalAnd && user->op != SpvOpLogicalOr) {
        return ALWAYS;
    }
    uint32_t condition = known_condition(guard, user->operands[0]);
    if (!condition) {
        return ALWAYS;
    }
    bool if_true = is_choice ? user->operands[1] == value : user->op == SpvOpLogicalAnd;
    return if_true ? condition : emit_not(guard->emitter, condition);
}

static uint32_t used_when(struct guard *guard, uint32_t value)
{
    const struct node *nodes = guard->graph->nodes;
    uint32_t condition = nodes[value].users.count ? NEVER : ALWAYS;
    for (size_t i = 0; i < nodes[value].users.count && condition != ALWAYS; i++) {
        const struct instruction *user = nodes[value].users.items[i];
        if (!user->id || nodes[user->id].block != guard->read->block || user->op == SpvOpPhi ||
            user->op == SpvOpFunctionCall || instruction_is_atomic(user) ||
            ++guard->visits > MOST_CONDITION_VISITS) {
            return ALWAYS;
        }
        uint32_t passes = passes_when(guard, user, value);
        uint32_t used = emit_and(guard->emitter, passes, used_when(guard, user->id));
        condition = emit_or(guard->emitter, condition, used);
    }
    return condition;
}

uint32_t demand_condition(const struct graph *graph, struct emitter *emitter, uint32_t value)
{
    return used_when(&(struct guard){graph, emitter, &graph->nodes[value]}, value);
}

// Finds who uses each value of a kernel, and where each pointer points.
#include "server/compile/sanitize/graph.h"

#include "server/spirv/flow.h"

enum {
    // A driver inlines every call too, so a kernel that passes this would hardly compile anyway.
    MOST_COPIED_IDS = 1 << 20
};

typedef ARRAY(uint32_t) id_list;

bool instruction_is_atomic(const struct instruction *instruction)
{
    return (instruction->op >= SpvOpAtomicLoad && instruction->op <= SpvOpAtomicXor) ||
           instruction->op == SpvOpAtomicFAddEXT;
}

// ---- A function for each call

struct cloner {
    struct emitter *emitter;
    id_list originals; // by id; 0 for one that is no copy
    id_list copies;    // by id, while a function is copied
    struct instruction *last;
};

static uint32_t *slot(const struct cloner *cloner, id_list *list, uint32_t id)
{
    while (list->count <= id) {
        arena_push(cloner->emitter->module->arena, list);
    }
    return &list->items[id];
}

static void copy_decorations(struct cloner *cloner, uint32_t from, uint32_t to)
{
    for (const struct instruction *annotation =
             cloner->emitter->module->ids.items[from].annotations;
         annotation; annotation = annotation->next_annotation) {
        if (annotation->op == SpvOpDecorate) {
            struct instruction *copy = emit_copy(cloner->emitter, annotation);
            copy->operands[0] = to;
            emit_decoration(cloner->emitter, copy);
        }
    }
}

// The copy goes at the module's end, where the caller's walk will reach its own calls.
static uint32_t clone_function(struct cloner *cloner, const struct instruction *function)
{
    struct instruction *before = cloner->last;
    for (const struct instruction *item = function;; item = item->next) {
        struct instruction *copy = emit_copy(cloner->emitter, item);
        module_insert_after(cloner->emitter->module, cloner->last, copy);
        cloner->last = copy;
        if (item->id) {
            uint32_t original = *slot(cloner, &cloner->originals, item->id);
            *slot(cloner, &cloner->originals, copy->id) = original ? original : item->id;
            *slot(cloner, &cloner->copies, item->id) = copy->id;
            copy_decorations(cloner, item->id, copy->id);
        }
        if (item->op == SpvOpFunctionEnd) {
            break;
        }
    }
    for (struct instruction *copy = before->next; copy; copy = copy->next) {
        for (uint32_t i = copy->op == SpvOpFunctionCall; i < copy->count; i++) {
            uint32_t local = copy->is_id[i] ? *slot(cloner, &cloner->copies, copy->operands[i]) : 0;
            copy->operands[i] = local ? local : copy->operands[i];
        }
    }
    return *slot(cloner, &cloner->copies, function->id);
}

static enum status clone_functions(struct cloner *cloner, struct error *error)
{
    struct module *module = cloner->emitter->module;
    size_t first_copy = module->ids.count;
    id_list calls = {0}; // by function
    cloner->last = module->first;
    while (cloner->last->next) {
        cloner->last = cloner->last->next;
    }
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op != SpvOpFunctionCall || (*slot(cloner, &calls, item->operands[0]))++ == 0) {
            continue;
        }
        if (module->ids.count - first_copy > MOST_COPIED_IDS) {
            return error_set(error, STATUS_OVER_LIMIT,
                             "it is too large to sanitize: with its calls written out, it has over "
                             "%d values",
                             MOST_COPIED_IDS);
        }
        item->operands[0] = clone_function(cloner, module_definition(module, item->operands[0]));
        *slot(cloner, &calls, item->operands[0]) = 1;
    }
    return STATUS_OK;
}

// OpCopyMemory becomes a load and a store, which the checks know.
static void expand_copies(struct emitter *emitter)
{
    for (struct instruction *item = emitter->module->first; item; item = item->next) {
        if (item->op == SpvOpCopyMemory) {
            emitter->place = item;
            uint32_t value = emit_load(emitter, item->operands[1]);
            module_definition(emitter->module, value)->location = item->location;
            module_rewrite(emitter->module, item, SpvOpStore,
                           OPERANDS(ID(item->operands[0]), ID(value)));
        }
    }
}

// ---- The graph

static void list_code(struct graph *graph)
{
    struct instruction *function = NULL;
    struct instruction *block = NULL;
    uint32_t previous = 0; // the function, or its last parameter
    for (struct instruction *item = graph->module->first; item; item = item->next) {
        if (item->op == SpvOpFunction) {
            function = item;
            previous = item->id;
        } else if (item->op == SpvOpFunctionParameter) {
            graph->nodes[previous].parameters = item->id;
            previous = item->id;
        } else if (item->op == SpvOpLabel) {
            block = item;
            graph->nodes[item->id].function = function;
            graph->nodes[item->id].order = graph->code.count;
        } else if (item->op == SpvOpFunctionEnd) {
            block = NULL;
        } else if (block && item->op != SpvOpNop) {
            graph->nodes[item->id].block = block;
            graph->nodes[item->id].order = graph->code.count;
            struct step step = {item, block, graph->code.count};
            *arena_push(graph->module->arena, &graph->code) = step;
        }
    }
}

// Blocks come after their dominators, so one pass over the forward branches finds those.
static void note_branch(struct graph *graph, uint32_t from, uint32_t to)
{
    struct node *nodes = graph->nodes;
    if (nodes[to].order <= nodes[from].order) {
        return;
    }
    uint32_t other = nodes[to].dominator ? nodes[to].dominator : from;
    while (from != other && from && other) {
        uint32_t *later = nodes[from].order > nodes[other].order ? &from : &other;
        *later = nodes[*later].dominator;
    }
    // A block that is never reached has no say.
    nodes[to].dominator = from == other ? from : nodes[to].dominator;
}

static void note_uses(struct graph *graph, struct step step)
{
    struct instruction *user = step.instruction;
    bool is_branch =
        user->op == SpvOpBranch || user->op == SpvOpBranchConditional || user->op == SpvOpSwitch;
    for (uint32_t i = 0; i < user->count; i++) {
        if (!user->is_id[i]) {
            continue;
        }
        instruction_list *users = &graph->nodes[user->operands[i]].users;
        if (users->count == 0 || users->items[users->count - 1] != user) {
            *arena_push(graph->module->arena, users) = user;
        }
        if (is_branch && module_definition(graph->module, user->operands[i])->op == SpvOpLabel) {
            note_branch(graph, step.block->id, user->operands[i]);
        }
    }
    if (user->op == SpvOpFunctionCall) {
        uint32_t parameter = user->operands[0];
        graph->nodes[parameter].call = user;
        for (uint32_t i = 1; i < user->count; i++) {
            parameter = graph->nodes[parameter].parameters;
            graph->nodes[parameter].argument = user->operands[i];
        }
    }
}

static enum status note_access(struct graph *graph, struct step step, struct error *error)
{
    const struct instruction *user = step.instruction;
    if (instruction_is_access_chain(user) && graph_place(graph, user->id).depth == DEEPEST_PATH) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "its types nest over %d deep, too deep to sanitize", DEEPEST_PATH - 1);
    }
    if (user->op == SpvOpLoad || user->op == SpvOpStore || instruction_is_atomic(user)) {
        uint32_t variable = graph_place(graph, user->operands[0]).variable->id;
        *arena_push(graph->module->arena, &graph->nodes[variable].accesses) = step;
    }
    return STATUS_OK;
}

enum status graph_build(struct graph *graph, struct emitter *emitter, struct error *error)
{
    struct module *module = emitter->module;
    struct cloner cloner = {emitter};
    expand_copies(emitter);
    if (clone_functions(&cloner, error)) {
        return error->status;
    }
    *graph = (struct graph){module, .node_count = module->ids.count};
    graph->nodes = arena_allocate(module->arena, module->ids.count, sizeof *graph->nodes);
    for (uint32_t id = 0; id < module->ids.count; id++) {
        uint32_t original = *slot(&cloner, &cloner.originals, id);
        graph->nodes[id].original = original ? original : id;
    }
    list_code(graph);
    for (size_t i = 0; i < graph->code.count; i++) {
        note_uses(graph, graph->code.items[i]);
    }
    for (size_t i = 0; i < graph->code.count && !error->status; i++) {
        note_access(graph, graph->code.items[i], error);
    }
    return error->status;
}

struct place graph_place(const struct graph *graph, uint32_t id)
{
    uint32_t reversed[DEEPEST_PATH];
    struct place place = {module_definition(graph->module, id)};
    while (place.variable->op != SpvOpVariable) {
        const struct instruction *link = place.variable;
        for (uint32_t i = link->count;
             instruction_is_access_chain(link) && i > 1 && place.depth < DEEPEST_PATH;) {
            reversed[place.depth++] = link->operands[--i];
        }
        id = link->op == SpvOpFunctionParameter ? graph->nodes[link->id].argument
                                                : link->operands[0];
        place.variable = module_definition(graph->module, id);
    }
    for (size_t i = 0; i < place.depth; i++) {
        place.indices[i] = reversed[place.depth - 1 - i];
    }
    place.storage = place.variable->operands[0];
    return place;
}

bool graph_dominates(const struct graph *graph, size_t earlier, size_t later)
{
    const struct node *nodes = graph->nodes;
    uint32_t first = graph->code.items[earlier].block->id;
    uint32_t block = graph->code.items[later].block->id;
    // Code in another function runs when that is called.
    while (nodes[block].function != nodes[first].function) {
        const struct instruction *call = nodes[nodes[block].function->id].call;
        if (!call) {
            return false;
        }
        later = nodes[call->id].order;
        block = nodes[call->id].block->id;
    }
    while (block && block != first) {
        block = nodes[block].dominator;
    }
    return block == first && earlier < later;
}

const char *graph_name(const struct graph *graph, uint32_t id)
{
    return module_name(graph->module, graph->nodes[id].original, WHOLE);
}

// Cuts memory into cells, each of which has one word of shadow state.
//
// Parts that are always written together can share a cell, since a read of any of them conflicts
// with every write. So a buffer of structs that are stored whole has one cell for each.
#include "server/compile/sanitize/checks.h"

enum {
    // One access is checked cell by cell, with code for each.
    MOST_CELLS_AT_ONCE = 256
};

static void add_memory(struct state *state, struct memory memory)
{
    struct memory *added = arena_allocate(state->arena, 1, sizeof *added);
    *added = memory;
    *arena_push(state->arena, &state->memories) = added;
    for (size_t i = 0; memory.resource && i < memory.resource->variables.count; i++) {
        state->facts[memory.resource->variables.items[i]->id].memory = added;
    }
    if (memory.variable) {
        state->facts[memory.variable->id].memory = added;
    }
}

// Memory i is resource i.
static void list_memories(struct state *state)
{
    const struct interface *interface = &state->compilation->interface;
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const struct resource *resource = &interface->resources.items[i];
        const char *name = resource->names.count ? resource->names.items[0] : "a resource";
        add_memory(state, (struct memory){
                              name, resource->variables.count ? resource->variables.items[0] : NULL,
                              resource, i});
    }
    for (struct instruction *item = state->module->first; item->op != SpvOpFunction;
         item = item->next) {
        if (item->op == SpvOpVariable && item->operands[0] == SpvStorageClassWorkgroup) {
            const char *name = graph_name(&state->graph, item->id);
            add_memory(state, (struct memory){name ? name : "a shared variable", item});
        }
    }
}

// Whether the same indices lead to the same bytes in both.
static bool is_same_layout(const struct module *module, const struct instruction *a,
                           const struct instruction *b)
{
    if (a == b || (type_is_scalar(a) && type_is_scalar(b))) {
        return a == b || a->operands[0] == b->operands[0];
    }
    if (a->op != b->op || type_part_count(module, a) != type_part_count(module, b) ||
        module_decoration(module, a->id, WHOLE, SpvDecorationArrayStride) !=
            module_decoration(module, b->id, WHOLE, SpvDecorationArrayStride)) {
        return false;
    }
    for (uint32_t i = 0; i < (a->op == SpvOpTypeStruct ? a->count : 1); i++) {
        if (module_decoration(module, a->id, i, SpvDecorationOffset) !=
                module_decoration(module, b->id, i, SpvDecorationOffset) ||
            !is_same_layout(module, type_part(module, a, i), type_part(module, b, i))) {
            return false;
        }
    }
    return true;
}

// Whether the two could be bound to the same memory, and then share its cells.
static bool may_share_cells(const struct state *state, const struct memory *a,
                            const struct memory *b)
{
    if (!a->variable || !b->variable || a->resource->texture != b->resource->texture) {
        return false;
    }
    if (a->resource->kind != RESOURCE_BUFFER || b->resource->kind != RESOURCE_BUFFER) {
        return a->resource->texture || a->resource->kind == b->resource->kind;
    }
    return is_same_layout(state->module, module_pointee(state->module, a->variable),
                          module_pointee(state->module, b->variable));
}

static bool has_one_layout(const struct state *state, const struct memory *memory)
{
    const struct resource *resource = memory->resource;
    for (size_t i = 1; resource->kind == RESOURCE_BUFFER && i < resource->variables.count; i++) {
        if (!is_same_layout(state->module, module_pointee(state->module, memory->variable),
                            module_pointee(state->module, resource->variables.items[i]))) {
            return false;
        }
    }
    return true;
}

static void split(struct state *state, struct shape *shape, const struct instruction *type)
{
    if (!shape->parts) {
        size_t count = type->op == SpvOpTypeStruct ? type->count : 1;
        shape->parts = arena_allocate(state->arena, count + 1, sizeof *shape->parts);
    }
}

static bool has_elements(const struct state *state, const struct memory *memory)
{
    const struct instruction *block = module_pointee(state->module, memory->variable);
    return memory->resource && memory->resource->kind == RESOURCE_BUFFER &&
           access_is_element_array(state->module, block, block->count - 1);
}

const struct shape *cells_of_element(const struct state *state, const struct memory *memory)
{
    if (!has_elements(state, memory)) {
        return NULL;
    }
    return memory->shape->parts[module_pointee(state->module, memory->variable)->count - 1].parts;
}

// A resource that is only read gets cells too, if one that is written could be the same memory.
static void give_shape(struct state *state, struct memory *written)
{
    if (!has_one_layout(state, written)) {
        state_note(state, NULL,
                   arena_print(state->arena,
                               "races in %s are not checked: blocks of several layouts share its "
                               "binding",
                               written->name));
        return;
    }
    struct shape *shape = arena_allocate(state->arena, 1, sizeof *shape);
    if (has_elements(state, written)) {
        const struct instruction *block = module_pointee(state->module, written->variable);
        split(state, shape, block);
        split(state, &shape->parts[block->count - 1],
              type_part(state->module, block, block->count - 1));
    }
    for (size_t i = 0; i < state->compilation->interface.resources.count; i++) {
        struct memory *memory = state->memories.items[i];
        if (may_share_cells(state, written, memory) && has_one_layout(state, memory)) {
            memory->shape = shape;
            memory->shape_number = written->index + 1;
        }
    }
}

// The shape at the end of an access's indices, or the cell that they lead into.
static struct shape *descend(struct state *state, const struct memory_access *access, bool splits)
{
    struct shape *shape = access->memory->shape;
    const struct instruction *type = module_pointee(state->module, access->place.variable);
    for (size_t depth = 0; depth < access->place.depth && (splits || shape->parts); depth++) {
        uint32_t member = access_member(state->module, &access->place, depth, type);
        split(state, shape, type);
        shape = &shape->parts[member];
        type = type_part(state->module, type, member);
    }
    return shape;
}

static uint64_t count_cells(const struct module *module, struct shape *shape,
                            const struct instruction *type)
{
    if (!shape->parts) {
        shape->cells = 1;
    } else if (type->op == SpvOpTypeStruct) {
        shape->cells = 0;
        for (uint32_t i = 0; i < type->count; i++) {
            shape->cells += count_cells(module, &shape->parts[i], type_part(module, type, i));
        }
    } else {
        shape->cells = module_length(module, type) *
                       count_cells(module, shape->parts, type_part(module, type, 0));
    }
    return shape->cells;
}

static void note_sampling(struct state *state, const struct instruction *instruction)
{
    if ((instruction->op >= SpvOpImageSampleImplicitLod &&
         instruction->op <= SpvOpImageSampleProjDrefExplicitLod) ||
        instruction->op == SpvOpImageGather || instruction->op == SpvOpImageDrefGather) {
        uint32_t variable = graph_place(&state->graph, instruction->operands[0]).variable->id;
        state->facts[variable].memory->is_sampled = true;
    }
}

static void split_by_writes(struct state *state)
{
    for (size_t i = 0; i < state->graph.code.count; i++) {
        struct memory_access access;
        note_sampling(state, state->graph.code.items[i].instruction);
        if (access_read(state, state->graph.code.items[i].instruction, &access) && access.memory &&
            access.memory->shape && access.kind != SIGNATURE_READ) {
            descend(state, &access, true);
        }
    }
}

static void give_up_on_large_copies(struct state *state)
{
    for (size_t i = 0; i < state->graph.code.count; i++) {
        struct memory_access access;
        if (access_read(state, state->graph.code.items[i].instruction, &access) && access.memory &&
            access.memory->shape && descend(state, &access, false)->cells > MOST_CELLS_AT_ONCE) {
            state_note(state, access.instruction,
                       arena_print(state->arena,
                                   "%s is not checked for races or unset values: this copies over "
                                   "%d of its parts at once",
                                   access.memory->name, MOST_CELLS_AT_ONCE));
            access.memory->shape = NULL;
        }
    }
}

void cells_plan(struct state *state)
{
    list_memories(state);
    bool finds_races = state_checks(state, CHECK_RACE);
    for (size_t i = 0; i < state->memories.count; i++) {
        struct memory *memory = state->memories.items[i];
        if (!memory->resource && (finds_races || state_checks(state, CHECK_UNINITIALIZED))) {
            memory->shape = arena_allocate(state->arena, 1, sizeof *memory->shape);
        } else if (memory->resource && finds_races && !memory->shape && memory->variable &&
                   memory->resource->access & ACCESS_WRITE) {
            give_shape(state, memory);
        }
    }
    split_by_writes(state);
    for (size_t i = 0; i < state->memories.count; i++) {
        struct memory *memory = state->memories.items[i];
        if (memory->shape) {
            count_cells(state->module, memory->shape,
                        module_pointee(state->module, memory->variable));
        }
    }
    give_up_on_large_copies(state);
    for (size_t i = 0; i < state->memories.count; i++) {
        struct memory *memory = state->memories.items[i];
        if (memory->shape && !memory->resource) {
            memory->first_cell = state->group_cells;
            state->group_cells += (uint32_t)memory->shape->cells;
        }
    }
}

// Finds a module's loops, and how they nest.
#include "server/compile/loops/loop.h"

typedef ARRAY(struct instruction *) block_list;

struct instruction *block_end(struct instruction *instruction)
{
    while (instruction->op < SpvOpBranch || instruction->op > SpvOpUnreachable) {
        instruction = instruction->next;
    }
    return instruction;
}

struct instruction *block_start(struct instruction *instruction)
{
    while (instruction->op != SpvOpLabel) {
        instruction = instruction->previous;
    }
    return instruction;
}

bool instruction_is_branch(const struct instruction *instruction)
{
    return instruction->op == SpvOpBranch || instruction->op == SpvOpBranchConditional ||
           instruction->op == SpvOpSwitch;
}

bool instruction_uses(const struct instruction *instruction, uint32_t id)
{
    for (uint32_t i = 0; i < instruction->count; i++) {
        if (instruction->is_id[i] && instruction->operands[i] == id) {
            return true;
        }
    }
    return false;
}

struct loop *loop_owner(const struct loop_forest *forest, uint32_t id)
{
    return id < forest->id_count ? forest->owners[id] : NULL;
}

bool loop_contains(const struct loop *loop, const struct loop *inner)
{
    while (inner && inner != loop) {
        inner = inner->parent;
    }
    return inner != NULL;
}

bool loop_defines(const struct loop_forest *forest, const struct loop *loop, uint32_t id)
{
    return loop_contains(loop, loop_owner(forest, id));
}

struct instruction *loop_only_branch_to(const struct loop *loop, uint32_t label,
                                        const struct instruction *except)
{
    struct instruction *found = NULL;
    for (struct instruction *item = loop->function; item->op != SpvOpFunctionEnd;
         item = item->next) {
        if (item != except && instruction_is_branch(item) && instruction_uses(item, label)) {
            if (found) {
                return NULL;
            }
            found = item;
        }
    }
    return found;
}

struct search {
    struct module *module;
    struct loop *loop;
    const struct loop **visitors; // by label: the last loop whose search reached it
    block_list blocks;
};

static void reach(struct search *search, uint32_t id)
{
    struct instruction *label = module_definition(search->module, id);
    if (label->op == SpvOpLabel && id != loop_exit(search->loop) &&
        search->visitors[id] != search->loop) {
        search->visitors[id] = search->loop;
        *arena_push(search->module->arena, &search->blocks) = label;
    }
}

// The blocks that an inner construct names count as reached even if nothing leads there: a copy of
// the construct needs them, and a check makes an inner loop's exit reachable.
static void follow(struct search *search, struct instruction *item)
{
    if (item->op == SpvOpSelectionMerge) {
        reach(search, item->operands[0]);
    } else if (item->op == SpvOpLoopMerge && item != search->loop->declaration) {
        reach(search, item->operands[0]);
        reach(search, item->operands[1]);
    }
    if (!instruction_is_branch(item)) {
        return;
    }
    if (instruction_uses(item, search->loop->header->id)) {
        search->loop->back_edge = item;
    }
    for (uint32_t i = 0; i < item->count; i++) {
        if (item->is_id[i]) {
            reach(search, item->operands[i]);
        }
    }
}

// Lists the blocks that can be reached from the header without passing the exit.
static void find_blocks(struct search *search, struct loop *loop)
{
    search->loop = loop;
    search->blocks.count = 0;
    reach(search, loop->header->id);
    for (size_t i = 0; i < search->blocks.count; i++) {
        struct instruction *item = search->blocks.items[i];
        for (const struct instruction *end = block_end(item); item != end;) {
            item = item->next;
            follow(search, item);
        }
    }
}

static void add_loop(struct loop_forest *forest, struct loop *loop, const block_list *blocks)
{
    loop->parent = forest->owners[loop->header->id];
    *arena_push(forest->module->arena, &forest->loops) = loop;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct instruction *end = block_end(blocks->items[i]);
        for (const struct instruction *item = blocks->items[i]; item != end; item = item->next) {
            if (item->id) {
                forest->owners[item->id] = loop;
            }
        }
    }
}

struct loop_forest loop_forest_find(struct module *module)
{
    size_t ids = module->ids.count;
    struct loop_forest forest = {
        module, .owners = arena_allocate(module->arena, ids, sizeof(struct loop *)),
        .id_count = ids};
    struct search search = {module,
                            .visitors = arena_allocate(module->arena, ids, sizeof(struct loop *))};
    struct instruction *function = NULL;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpFunction) {
            function = item;
        } else if (item->op == SpvOpLoopMerge) {
            struct loop *loop = arena_allocate(module->arena, 1, sizeof *loop);
            *loop = (struct loop){function, block_start(item), item};
            find_blocks(&search, loop);
            if (loop->back_edge) {
                add_loop(&forest, loop, &search.blocks);
            }
        }
    }
    return forest;
}

// Finds a module's loops, and how they nest.
#pragma once

#include "server/spirv/module.h"

// The operand of an OpLoopMerge that names the continue target.
enum {
    MERGE_CONTINUE = 1
};

// What a function does, or one turn of a loop, with all that it calls.
struct work {
    uint64_t instructions; // roughly. A loop that is checked counts up to its first check
    bool has_barrier;      // of the whole group
    bool has_subgroup_operation;
};

struct loop {
    struct instruction *function;
    struct instruction *header;      // its label
    struct instruction *declaration; // the OpLoopMerge
    struct instruction *back_edge;   // the branch to the header that ends a turn
    struct loop *parent;             // within its function

    // Set by work_measure.
    struct work turn;
    bool needs_check; // it may run for long
};

struct loop_forest {
    struct module *module;
    ARRAY(struct loop *) loops; // in the order of the code, so each comes after its parent
    struct loop **owners;       // by id: the innermost loop around a label or a result
    size_t id_count;
};

// A construct that cannot take a second turn, as optimisers write for an early return, is no loop.
struct loop_forest loop_forest_find(struct module *module);

// The innermost loop around a label or a result, or NULL.
struct loop *loop_owner(const struct loop_forest *forest, uint32_t id);

// Whether `inner`, which may be NULL, is `loop` or lies within it.
bool loop_contains(const struct loop *loop, const struct loop *inner);

// Whether a label or a result lies within the loop, at any depth.
bool loop_defines(const struct loop_forest *forest, const struct loop *loop, uint32_t id);

// The label of the block that follows the loop.
static inline uint32_t loop_exit(const struct loop *loop)
{
    return loop->declaration->operands[0];
}

// The only branch to a block of the loop's function, other than `except`, or NULL.
struct instruction *loop_only_branch_to(const struct loop *loop, uint32_t label,
                                        const struct instruction *except);

// The branch or return that ends the block of an instruction, and the label that starts it.
struct instruction *block_end(struct instruction *instruction);
struct instruction *block_start(struct instruction *instruction);

bool instruction_is_branch(const struct instruction *instruction);

// Whether one of an instruction's operands is that id.
bool instruction_uses(const struct instruction *instruction, uint32_t id);

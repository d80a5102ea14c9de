// Edits a loop's control flow. Its values must have been demoted: see demote.h.
#pragma once

#include "server/compile/loops/loop.h"
#include "server/spirv/emit.h"

// Adds a block that only branches to `next`, in front of that, and returns its label.
struct instruction *edit_add_block(struct emitter *emitter, struct instruction *next);

// Adds a block through which the loop is entered, and returns its branch.
struct instruction *edit_add_entry(struct emitter *emitter, const struct loop *loop);

// Adds a block through which the loop is left.
void edit_add_exit(struct emitter *emitter, struct loop *loop);

// Makes the loop end after a turn if a condition holds, which was emitted before its back edge.
void edit_leave_if(struct emitter *emitter, struct loop *loop, uint32_t condition);

// Replaces the loop's hints with one that the driver is not to unroll it.
void edit_forbid_unrolling(struct module *module, const struct loop *loop);

// A loop that is stopped may lead to code that could not be reached before. This makes it return.
void edit_return_if_unreachable(struct emitter *emitter);

void edit_replace_id(struct instruction *instruction, uint32_t old, uint32_t new);

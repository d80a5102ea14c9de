// Edits a loop's control flow. Its values must have been demoted: see demote.h.
//
// A check in every turn would cost a tight loop as much as its own work, and keep the driver from
// unrolling it. So such a loop is strip-mined: it pauses after a strip of turns, and a new loop
// around it, which has the check, resumes it.
#pragma once

#include "server/compile/loops/counter.h"
#include "server/spirv/emit.h"

// Adds a block through which the loop is entered, and moves the emitter to its end.
void edit_add_entry(struct emitter *emitter, struct loop *loop);

// Makes the loop end after a turn if a condition holds, which was emitted before its back edge.
void edit_leave_if(struct emitter *emitter, struct loop *loop, uint32_t condition);

// Whether the counter can end strips, which then cost nothing in each turn.
bool edit_can_use_counter(const struct counter *counter);

// Both make strips of `turns` turns, up to 4096, and turn `loop` into the new outer loop. The
// second counts the turns itself, and asks the driver to unroll the strip.
void edit_strip_mine(struct emitter *emitter, struct loop *loop, const struct counter *counter,
                     uint32_t turns);
void edit_unroll(struct emitter *emitter, struct loop *loop, uint32_t turns);

// A loop that is stopped may lead to code that could not be reached before. This makes it return.
void edit_return_if_unreachable(struct emitter *emitter);

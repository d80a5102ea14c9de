// Moves the values that cross a loop's boundaries from SSA form into variables, so that edges can
// be added to the loop. Drivers turn the variables back into registers.
#pragma once

#include "server/compile/loops/loop.h"
#include "server/spirv/emit.h"

// Afterwards no loop's header or exit has a phi, and no result is used outside its own loop. The
// forest is then out of date.
void demote_loop_values(struct emitter *emitter, const struct loop_forest *forest);

// Adds a variable to a function, and returns its id.
uint32_t demote_add_variable(struct emitter *emitter, struct instruction *function, uint32_t type);

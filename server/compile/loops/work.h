// Estimates how much work a kernel and each of its loops do, and decides which loops need a check.
#pragma once

#include "server/compile/loops/loop.h"

// Fills in each loop's `turn` and `needs_check`, and returns the work of the entry function.
// `first_temporary` is as for counter_find.
struct work work_measure(const struct loop_forest *forest, const struct instruction *entry_function,
                         uint32_t first_temporary);

// Whether an instruction is a barrier that the whole group must reach.
bool instruction_is_group_barrier(const struct module *module,
                                  const struct instruction *instruction);

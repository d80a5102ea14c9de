// Unrolls a loop, so that one check serves several turns.
//
// A check in every turn would cost a tight loop as much as its own work, and keep the driver from
// unrolling it. NVIDIA's driver does not unroll a loop with several exits even when it is asked to.
#pragma once

#include "server/compile/loops/counter.h"
#include "server/spirv/emit.h"

struct unroller {
    struct emitter *emitter;
    const struct loop_forest *forest;
    uint32_t *copies; // by id: its latest copy. There is room for the forest's ids
};

// Whether one turn can run straight on into a copy of itself, which `continue` rules out.
bool unroll_is_possible(const struct module *module, const struct loop *loop);

// Makes each turn of the loop take `count` of its old ones, with all their tests. No loop within it
// may have been edited yet.
void unroll_loop(struct unroller *unroller, struct loop *loop, uint32_t count);

// Puts an unrolled loop in front of this one, and returns it. That runs while the counter is at
// least `count` turns from its bound, and compares them only once. The counter must be steady.
struct loop unroll_counted_loop(struct unroller *unroller, struct loop *loop,
                                const struct counter *counter, uint32_t count);

// Recognises a loop that steps an integer by a constant, and first of all compares it with a bound.
#pragma once

#include "server/compile/loops/loop.h"

// How the counter must compare with the bound for the loop to go on.
struct relation {
    bool is_signed;
    bool below, equal, above;
};

struct counter {
    uint32_t variable;
    struct instruction *comparison;
    bool is_negated;       // the loop ends when the comparison is true
    uint32_t value, bound; // the comparison's operands
    struct relation relation;
    uint32_t body;   // the label that follows the test, if the loop goes on
    SpvOp step;      // each turn ends with: variable = variable `step` amount
    uint32_t amount; // a number, not an id
};

// The code before the comparison's branch has no effects, so it may be run twice. Stores to
// variables from `first_temporary` on do not count as effects.
bool counter_find(const struct loop_forest *forest, const struct loop *loop,
                  uint32_t first_temporary, struct counter *counter);

// How many turns the loop can take at most, if constants decide that and it is `most` or fewer.
// Otherwise UINT64_MAX.
uint64_t counter_count_turns(const struct module *module, const struct loop *loop,
                             const struct counter *counter, uint64_t most);

// How much nearer to its bound each turn brings the counter. 0 unless that is a small constant.
uint32_t counter_stride(const struct counter *counter);

// Whether the counter steps away from its bound, which it then passes only by wrapping around.
bool counter_must_wrap(const struct counter *counter);

// Whether the counter has a stride, and its bound stays the same while the loop runs.
bool counter_is_steady(const struct loop_forest *forest, const struct loop *loop,
                       const struct counter *counter);

// The comparison that tests a relation.
SpvOp relation_opcode(struct relation relation);

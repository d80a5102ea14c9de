// Finds which reads matter. Code often reads a whole struct for one member, and HLSL evaluates both
// sides of `?:`, `&&` and `||`. What is read and then thrown away is no mistake.
#pragma once

#include "server/compile/sanitize/graph.h"

// As an index in a path: one that is only known at run time.
#define ANY_INDEX UINT32_MAX

// A part of a value, or with no indices all of it.
struct path {
    uint32_t indices[DEEPEST_PATH];
    size_t depth;
};

// The path to a part of that part. Past the deepest, it stays the same.
struct path path_into(struct path path, uint32_t index);

struct path path_join(struct path outer, const struct path *inner);

// The part of its variable that a place is.
struct path path_to_place(const struct graph *graph, const struct place *place);

// Whether the two may lead to the same part, or one to a part of the other.
bool path_overlaps(const struct path *a, const struct path *b);

// Whether anything may depend on that part of a value.
bool demand_includes(const struct graph *graph, uint32_t value, struct path path);

// Emits the condition under which a value is used. It can be evaluated where the value is made.
uint32_t demand_condition(const struct graph *graph, struct emitter *emitter, uint32_t value);

// Whether each component of the result depends on only the same component of this vector.
bool demand_is_componentwise(const struct module *module, const struct instruction *user,
                             uint32_t vector);

// The checks, in the order in which sanitize.c applies them.
#pragma once

#include "server/compile/sanitize/access.h"

// ---- Before any code is added

// Lists the resources and shared variables, and cuts those that need it into cells.
void cells_plan(struct state *state);

// The array of a buffer's elements in its shape, or NULL if it has none.
const struct shape *cells_of_element(const struct state *state, const struct memory *memory);

// Notes what each access to memory with cells may touch.
void conflicts_begin(struct state *state);

// Finds the values that may be unset, and gives variables and parameters their shadows.
void uninitialized_begin(struct state *state);

// ---- For each access

// Also sets `in_range`, whether or not the check is on.
void ranges_check_access(struct state *state, struct memory_access *access);

// Emits the condition under which that part of an access could race with another.
uint32_t conflicts_condition(struct state *state, const struct memory_access *access,
                             struct path part);

// Also gives a read of shared memory its shadow.
void races_check_access(struct state *state, const struct memory_access *access);

void values_check_finite(struct state *state, const struct memory_access *access);
void values_check_parameters(struct state *state, const struct memory_access *access);

// ---- For each instruction

void ranges_check_component(struct state *state, struct instruction *instruction);
void uninitialized_check(struct state *state, struct step step);
void values_check_assert(struct state *state, struct instruction *instruction, const char *text);

// The shadow of a value of that type that is set if `condition` holds.
uint32_t uninitialized_shadow(struct state *state, const struct instruction *type,
                              uint32_t condition);

// ---- At the end

void uninitialized_end(struct state *state);

bool barriers_is_of_group(const struct state *state, const struct instruction *instruction);

// How many barriers of a whole group the kernel has.
uint32_t barriers_count(const struct state *state);

// Counts each barrier, and compares the counts at the emitter's place.
void barriers_check(struct state *state);

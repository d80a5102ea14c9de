// Inserts straight-line code before an instruction. No check adds a branch to the kernel's own
// functions, so their blocks and phis stay as they are.
#pragma once

#include "server/spirv/module.h"

struct emitter {
    struct module *module;
    struct instruction *entry; // the OpEntryPoint
    struct instruction *place; // new code goes before this
    uint32_t boolean, uint, uint3;
};

// Conditions are ids of booleans, or one of these, which the functions below fold away.
#define ALWAYS UINT32_MAX
#define NEVER (UINT32_MAX - 1)

// The two arguments that stand for a list of ids.
#define IDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))

struct emitter emitter_make(struct module *module, struct instruction *entry);

// Moves to the nearest place before or after an instruction where any code may stand.
void emit_before(struct emitter *emitter, struct instruction *instruction);
void emit_after(struct emitter *emitter, struct instruction *instruction);

// Moves to the start of a function's code, or to the end of a function that has one block.
void emit_at_start(struct emitter *emitter, struct instruction *function);
void emit_at_end(struct emitter *emitter, struct instruction *function);

// These return the id of the result.
uint32_t emit(struct emitter *emitter, SpvOp op, uint32_t type, const uint32_t *ids, size_t count);
uint32_t emit_number(struct emitter *emitter, uint32_t number);
uint32_t emit_uint(struct emitter *emitter, SpvOp op, uint32_t left, uint32_t right);
uint32_t emit_test(struct emitter *emitter, SpvOp op, uint32_t left, uint32_t right);
uint32_t emit_has_bits(struct emitter *emitter, uint32_t word, uint32_t bits);
uint32_t emit_is_zero(struct emitter *emitter, uint32_t scalar);
uint32_t emit_extract(struct emitter *emitter, uint32_t composite, uint32_t index);
uint32_t emit_load(struct emitter *emitter, uint32_t pointer);
void emit_store(struct emitter *emitter, uint32_t pointer, uint32_t value);

uint32_t emit_and(struct emitter *emitter, uint32_t left, uint32_t right);
uint32_t emit_or(struct emitter *emitter, uint32_t left, uint32_t right);
uint32_t emit_not(struct emitter *emitter, uint32_t condition);
uint32_t emit_select(struct emitter *emitter, uint32_t condition, uint32_t yes, uint32_t no);

// A condition as the id of a boolean.
uint32_t emit_condition(struct emitter *emitter, uint32_t condition);

// A scalar's bits as uint32. Narrow ones are widened first. Returns how many words it took: 1 or 2.
size_t emit_words(struct emitter *emitter, uint32_t scalar, uint32_t words[2]);

// An index of any width as a uint32. One that does not fit becomes UINT32_MAX.
uint32_t emit_index(struct emitter *emitter, uint32_t index);

// Declares a type, a constant or a variable outside the functions, and returns its id.
uint32_t emit_global(struct emitter *emitter, struct instruction *instruction);

// A variable of each thread's own, which starts at zero.
uint32_t emit_variable(struct emitter *emitter, uint32_t type);

uint32_t emit_pointer_type(struct emitter *emitter, SpvStorageClass storage, uint32_t type);
void emit_decoration(struct emitter *emitter, struct instruction *decoration);
void emit_capability(struct emitter *emitter, SpvCapability capability);

// A copy of an instruction with a fresh result id, which is not in the list yet.
struct instruction *emit_copy(struct emitter *emitter, const struct instruction *original);

// How many members, elements, columns or components a type has, and the type of one.
uint64_t type_part_count(const struct module *module, const struct instruction *type);
struct instruction *type_part(const struct module *module, const struct instruction *type,
                              uint64_t index);
bool type_is_scalar(const struct instruction *type);

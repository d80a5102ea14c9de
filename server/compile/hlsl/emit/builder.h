// Writes a SPIR-V module: its types, constants, variables and functions.
//
// The whole front end reports a mistake with builder_fail, which does not return: it jumps back to
// kernel_compile. Nothing needs cleaning up on the way, since all memory is the arena's.
#pragma once

#include <setjmp.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "server/compile/common/compilation.h"
#include "server/compile/hlsl/preprocess/token.h"

enum {
    BUILDER_BUCKETS = 1 << 13,
    BUILDER_MOST_PARTS = 60000 // of one composite: an instruction has under 65,536 words
};

// An instruction, with what the front end knows of it.
struct node {
    struct instruction instruction;
    const struct token *at;
    struct routine *routine; // NULL outside functions
    const char *refusal;     // the kernel is refused with this message if it needs the instruction
    struct node *next_alike; // in a bucket of interned instructions, or in a variable's `stores`
    struct node *stores;     // of a thread's own variable
    bool is_live;
    bool is_flushed; // it is known to be no denormal
};

typedef ARRAY(struct node *) node_list;

// A SPIR-V function.
struct routine {
    uint32_t id;
    node_list head; // up to its first label, and its variables
    node_list body;
    bool has_effects;    // a call matters even if its result is not used
    bool is_unreachable; // what is emitted now is checked, and then dropped
    int branches, loops; // how many are open
};

struct builder {
    struct compilation *compilation;
    struct arena *arena;
    struct module *module;
    struct error *error;
    jmp_buf on_failure;

    const struct token *at;       // the source of what is emitted now
    struct routine *routine;      // where it goes
    bool is_quiet;                // gives no warnings
    bool is_precise;              // the source forbids the fusing of arithmetic
    bool flushes_denormals;       // since the device does not
    const struct token *quad_use; // the last operation on quads, or NULL
    size_t work;

    node_list imports, annotations, globals;
    node_list kept; // variables that stay in the module even if they are not used
    ARRAY(struct routine *) routines;
    struct node *interned[BUILDER_BUCKETS];
};

_Noreturn void builder_fail(struct builder *ir, const char *format, ...) PRINTF_LIKE(2);
void builder_warn(struct builder *ir, const char *sentence);

// Counts work against the limit that bounds a compilation's time and memory.
void builder_spend(struct builder *ir, size_t work);

// Makes an instruction that is in no list yet.
struct node *builder_make(struct builder *ir, SpvOp op, uint32_t type,
                          const struct operand *operands, size_t count);

// As builder_make, with a string after the operands.
struct node *builder_make_text(struct builder *ir, SpvOp op, const struct operand *operands,
                               size_t count, const char *text);
struct node *builder_node(const struct builder *ir, uint32_t id);

// Types and constants

// Finds or adds a type or a constant. Operands past those that an array type or an Input variable
// has only tell it from others, and are not written out.
uint32_t builder_intern(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                        size_t count);

// Always adds one, so that it can have decorations of its own.
uint32_t builder_global(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                        size_t count);

uint32_t builder_uint_type(struct builder *ir);
uint32_t builder_pointer_type(struct builder *ir, SpvStorageClass storage, uint32_t pointee);
uint32_t builder_scalar(struct builder *ir, uint32_t type, uint64_t bits);
uint32_t builder_uint(struct builder *ir, uint32_t number);
uint32_t builder_null(struct builder *ir, uint32_t type);
bool builder_is_constant(const struct builder *ir, uint32_t id);

// The type of one part of a vector, an array or a struct.
uint32_t builder_part_type(const struct builder *ir, uint32_t type, uint32_t index);

uint32_t builder_import(struct builder *ir, const char *name);
uint32_t builder_string(struct builder *ir, const char *text);

// Variables, names and decorations

// A Function variable belongs to the present routine. `initial` and `name` may be 0.
uint32_t builder_variable(struct builder *ir, SpvStorageClass storage, uint32_t type,
                          uint32_t initial, const char *name);

// The Input variable of a built-in.
uint32_t builder_builtin(struct builder *ir, SpvBuiltIn builtin, uint32_t type);

// A Private variable that holds a constant, so that it can be indexed.
uint32_t builder_table(struct builder *ir, uint32_t constant, const char *name);

void builder_name(struct builder *ir, uint32_t id, uint32_t member, const char *name);
void builder_annotate(struct builder *ir, SpvOp op, const struct operand *operands, size_t count);

#define DECORATE(ir, id, ...) builder_annotate(ir, SpvOpDecorate, OPERANDS(ID(id), __VA_ARGS__))

// Code

// Starts a function and makes it the present routine. Sets `parameters` from types to their ids.
struct routine *builder_begin_routine(struct builder *ir, const char *name, uint32_t result,
                                      uint32_t *parameters, size_t count);

// Adds an instruction to the present routine, as it is.
void builder_append(struct builder *ir, struct node *node);

uint32_t builder_label(struct builder *ir);
void builder_begin_block(struct builder *ir, uint32_t label);

// Stands for what a kernel cannot do: an error only if the kernel needs its result, or, where
// `type` is 0, if the kernel can reach it.
uint32_t builder_refuse(struct builder *ir, uint32_t type, const char *format, ...) PRINTF_LIKE(3);

// A SPIR-V module as a list of instructions that passes read and edit in place.
//
// A module is validated before it is parsed, so passes trust its operand counts, ids and types.
#pragma once

#include <spirv/unified1/spirv.h>
#include <stdint.h>

#include "server/spirv/arena.h"

// What a kernel does to a variable, as a set of bits.
enum access {
    ACCESS_READ = 1 << 0,
    ACCESS_WRITE = 1 << 1,
    ACCESS_ATOMIC = 1 << 2,
    ACCESS_COUNT_UP = 1 << 3,   // atomic increment
    ACCESS_COUNT_DOWN = 1 << 4, // atomic decrement
    ACCESS_CHANGE = 1 << 5,     // any other write
};

// Where in the source an instruction comes from. `file` is NULL if that is not known.
struct location {
    const char *file;
    uint32_t line;
};

struct instruction {
    SpvOp op;
    uint32_t type; // the result's type, or 0
    uint32_t id;   // the result, or 0
    uint32_t count;
    uint32_t *operands; // the `count` words after the type and the result
    bool *is_id;        // for each operand: an id, as opposed to a literal

    struct location location; // set by pass_strip; module_emit hands it on

    bool used;       // the entry point depends on it; set by module_trace_usage
    unsigned access; // bits of enum access, for a pointer or an image; likewise

    struct instruction *previous, *next;
    struct instruction *next_annotation; // the next one about the same id
};

// What an HLSL compiler's decorations and names say of an id, beyond its type.
struct hints {
    const char *user_type;       // such as "rwtexture2d:<float2>", or NULL
    struct instruction *counted; // for a counter: its buffer, if the module still has it
    const char *counted_name;    // for a counter: that buffer's name, from "NAME@count"
    const char *subscripts; // for an element of an array of resources, such as "[1]"; else NULL
    bool is_wrapper; // for a struct: the source has only its one member, under the struct's name
};

struct id_record {
    struct instruction *definition;
    struct instruction *annotations; // its names and decorations, and its members'
    struct hints hints;
};

struct module {
    struct arena *arena;
    uint32_t version;
    struct instruction *first; // a walk may insert and remove instructions on its way
    ARRAY(struct id_record) ids;
};

// Editing

struct operand {
    uint32_t word;
    bool is_id;
};

#define ID(id) ((struct operand){(id), true})
#define LITERAL(word) ((struct operand){(word), false})

// The two arguments that stand for a list of ID and LITERAL.
#define OPERANDS(...) (struct operand[]){__VA_ARGS__}, COUNT_OF(((struct operand[]){__VA_ARGS__}))

// Makes an instruction that is not in the list yet. A value, type or import gets a fresh id.
struct instruction *module_make(struct module *module, SpvOp op, uint32_t type,
                                const struct operand *operands, size_t count);

// Both return the result of what they insert. Nothing can go before the first instruction.
uint32_t module_insert_after(struct module *module, struct instruction *place,
                             struct instruction *instruction);
uint32_t module_insert_before(struct module *module, struct instruction *place,
                              struct instruction *instruction);

// Makes an instruction, inserts it before `place`, and returns its result id.
uint32_t module_emit(struct module *module, struct instruction *place, SpvOp op, uint32_t type,
                     const struct operand *operands, size_t count);

// Replaces an instruction's opcode and operands. Its type and result id stay.
void module_rewrite(struct module *module, struct instruction *instruction, SpvOp op,
                    const struct operand *operands, size_t count);

// Leaves an OpNop in the list, which is not written out.
void module_remove(struct instruction *instruction);

// These find or add a constant, import or type, and return its id. module_constant needs a scalar.
uint32_t module_constant(struct module *module, uint32_t type, uint64_t bits);
uint32_t module_null(struct module *module, uint32_t type);
uint32_t module_glsl_import(struct module *module);
uint32_t module_type(struct module *module, SpvOp op, const struct operand *operands, size_t count);

// Turns a scalar instruction into a constant.
void module_make_constant(struct module *module, struct instruction *instruction, uint64_t bits);

// Looking up

struct instruction *module_definition(const struct module *module, uint32_t id);
struct instruction *module_type_of(const struct module *module, uint32_t id);

// The type that a pointer points to.
struct instruction *module_pointee(const struct module *module, const struct instruction *pointer);

// A vector type's component, or else the type itself.
const struct instruction *module_scalar(const struct module *module, uint32_t type);

// Whether it is OpAccessChain or OpInBoundsAccessChain.
bool instruction_is_access_chain(const struct instruction *instruction);

// The string that starts at an operand.
const char *instruction_string(const struct instruction *instruction, uint32_t operand);

// Reads one component of a constant scalar or vector, zero-extended. False for anything else.
bool module_constant_bits(const struct module *module, uint32_t id, uint32_t component,
                          uint64_t *bits);

// How many elements, columns or components a type has. 0 if it has none, or if that is unknown.
uint64_t module_length(const struct module *module, const struct instruction *type);

// Names and decorations, of a struct's member or of a WHOLE id

#define WHOLE UINT32_MAX

// NULL if the name is missing or empty.
const char *module_name(const struct module *module, uint32_t id, uint32_t member);

bool module_is_decorated(const struct module *module, uint32_t id, uint32_t member,
                         SpvDecoration decoration);

// The decoration's number, or 0 if it is missing.
uint32_t module_decoration(const struct module *module, uint32_t id, uint32_t member,
                           SpvDecoration decoration);

void module_undecorate(struct module *module, uint32_t id, uint32_t member,
                       SpvDecoration decoration);

// Both replace an earlier decoration of the same kind.
void module_decorate(struct module *module, uint32_t id, uint32_t member, SpvDecoration decoration);
void module_decorate_number(struct module *module, uint32_t id, SpvDecoration decoration,
                            uint32_t number);

void module_set_binding(struct module *module, uint32_t id, uint32_t binding); // in set 0

// Whether an instruction is a name or a decoration. Its first operand is then its target.
bool instruction_is_annotation(const struct instruction *instruction);

// Analyses

// Fills in the `hints` of every variable.
void module_read_hints(struct module *module);

// Sets `used` and `access` on the instructions that an OpEntryPoint depends on.
void module_trace_usage(struct module *module, const struct instruction *entry);

// What the checks need to know of a kernel's code: who uses each value, and where each pointer
// points. It describes the code as it was before any check was added.
#pragma once

#include "server/spirv/emit.h"

typedef ARRAY(struct instruction *) instruction_list;

struct step {
    struct instruction *instruction;
    struct instruction *block;
    size_t order; // its position in the code
};

typedef ARRAY(struct step) step_list;

struct node {
    instruction_list users;
    step_list accesses;       // of a variable: the instructions that use a pointer into it
    uint32_t original;        // the id that this one is a copy of, or itself; names belong to that
    uint32_t argument;        // of a parameter
    uint32_t parameters;      // of a function: its first; of a parameter: the next
    struct instruction *call; // of a function, unless it is the entry point
    struct instruction *function; // of a block
    struct instruction *block;    // of any other result inside a function
    uint32_t dominator;           // of a block: the immediate one, or 0 for a function's first
    size_t order;
};

struct graph {
    struct module *module;
    step_list code;     // every instruction in a block, in order
    struct node *nodes; // by id
    size_t node_count;
};

enum {
    DEEPEST_PATH = 32
};

// A part of a variable.
struct place {
    struct instruction *variable;
    SpvStorageClass storage;
    uint32_t indices[DEEPEST_PATH]; // ids
    size_t depth;
};

// First gives each call a function of its own, so that each parameter has just one argument.
enum status graph_build(struct graph *graph, struct emitter *emitter, struct error *error);

// Follows a pointer or an image back to its variable.
struct place graph_place(const struct graph *graph, uint32_t id);

// Whether every way to `later` passes `earlier`. It may miss that they do.
bool graph_dominates(const struct graph *graph, size_t earlier, size_t later);

// The name of a variable in the source, or NULL.
const char *graph_name(const struct graph *graph, uint32_t id);

bool instruction_is_atomic(const struct instruction *instruction);

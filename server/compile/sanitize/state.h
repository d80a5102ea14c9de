// What the sanitizer's checks share while they work through one kernel.
#pragma once

#include "proto/checks.h"
#include "server/compile/common/compilation.h"
#include "server/compile/sanitize/demand.h"
#include "server/compile/sanitize/layout.h"
#include "server/spirv/link.h"

// As a site's check: it says that something was not checked.
#define CHECK_NOTE CHECKS

// How a variable is cut into cells, by type. A part that is only ever written whole is one cell.
struct shape {
    struct shape
        *parts;     // one for each member of a struct, or one for all elements; NULL for a cell
    uint64_t cells; // without those of a buffer's elements
};

struct access_line {
    struct location location;
    uint32_t kind; // a SIGNATURE_
};

// A resource or a shared variable.
struct memory {
    const char *name;
    const struct instruction *variable;
    const struct resource *resource; // NULL for a shared variable
    uint32_t index;                  // of the resource
    struct shape *shape;             // NULL if it has no cells
    uint32_t shape_number;
    bool is_sampled;
    uint32_t first_cell; // of a shared variable, in its group
    uint32_t info;       // of a resource: a variable with its word of the shadow buffer, or 0
    ARRAY(struct access_line) lines; // line i has bit i modulo CELL_LINES of a cell
};

// What an access may touch, and between which barriers: see conflicts.c.
struct footprint {
    const struct memory *memory;
    uint32_t kind;
    uint64_t intervals;
    struct path path;
};

struct site {
    enum check check;
    struct location location;
    const char *subject; // findings of one line and kind are merged, unless this differs
    const char *message;
    const struct memory *memory; // for a race
    uint32_t kind;               // of its access
    uint32_t line_bit;           // likewise

    // Variables of each thread, or 0: how often the check failed, and what was so the first time.
    uint32_t count;
    uint32_t details[SITE_DETAILS];
    bool names_thread; // the last detail is the thread that it is about
};

// What is known of an id of the kernel's own.
struct fact {
    struct memory *memory;   // of a variable
    const char *unset_name;  // if it may hold a value that was never set: whose
    uint32_t shadow;         // see uninitialized.c
    uint32_t shadow_carrier; // of a parameter or a function: the variable that passes its shadow
    uint32_t all_set;        // of a type: the shadow of a value that is set
};

struct state {
    struct compilation *compilation;
    struct module *module;
    struct arena *arena;
    struct emitter emitter;
    struct graph graph;
    struct library library;
    struct fact *facts; // by id
    size_t fact_count;
    unsigned checks;

    ARRAY(struct memory *) memories;
    uint32_t group_cells;
    uint64_t *intervals; // of each step of the code
    ARRAY(struct footprint) footprints;
    uint32_t *unset_flags; // for each parameter: a variable, or 0
    ARRAY(struct site) sites;
    string_list notes;
};

static inline bool state_checks(const struct state *state, enum check check)
{
    return state->checks >> check & 1;
}

// Emits code that counts a failure of the site if `failed` holds. `site.details` are the values.
void state_check(struct state *state, struct site site, uint32_t failed);

// Says that something cannot be checked.
void state_note(struct state *state, const struct instruction *at, const char *sentence);

// The file of the shader, if the instruction has no line.
struct location state_locate(const struct state *state, const struct instruction *instruction);

// Moves the emitter to the code that runs before the kernel, and returns where it was.
struct instruction *state_go_before_kernel(struct state *state);

// The value of a resource's word in the shadow buffer: 0 is its length, and 1 its first cell.
uint32_t state_resource_info(struct state *state, struct memory *memory, uint32_t half);

struct leaf {
    uint32_t id;
    struct path path;
};

typedef ARRAY(struct leaf) leaf_list;

// Emits the scalars of a value. Of a very large one it gives only the first, and notes that.
leaf_list state_leaves(struct state *state, const struct instruction *at, uint32_t value);

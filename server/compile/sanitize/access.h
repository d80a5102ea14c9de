// A read or a write of memory, in one form for pointers and for texels.
#pragma once

#include "server/compile/sanitize/state.h"

enum {
    SHOWN_INDICES = 3 // the details that a message has for the place
};

struct memory_access {
    struct instruction *instruction;
    size_t order;   // of its step; the caller of access_read sets it
    uint32_t kind;  // a SIGNATURE_
    uint32_t value; // that is written, or 0
    struct place place;
    struct memory *memory; // NULL for a thread's own variable, and for a counter

    // Of a texel. `image` is the instruction that has the image and the coordinate.
    const struct instruction *image;
    uint32_t axes;

    // These are ids, of code that access_begin and the check of ranges emit.
    uint32_t matters;               // the condition under which what is read is used
    uint32_t in_range;              // a condition
    uint32_t indices[DEEPEST_PATH]; // the place's as uint32, or the texel's coordinates
    uint32_t extent[3];             // of the texture
    uint32_t level;                 // of the texture, or 0 for the first
};

// False if the instruction accesses no memory. It emits nothing.
bool access_read(const struct state *state, struct instruction *instruction,
                 struct memory_access *access);

// Moves the emitter before the access, and emits its indices.
void access_begin(struct state *state, struct memory_access *access);

// The first `depth` indices of the place as the source writes them, such as "boids[7].speed". It
// puts the indices into a site's first details.
const char *access_describe(struct state *state, const struct memory_access *access, size_t depth,
                            struct site *site);

// A site of the access, without its message.
struct site access_site(const struct state *state, const struct memory_access *access,
                        enum check check);

// Such as "reads".
const char *access_verb(uint32_t kind);

// The scalars that are written. A texel's unused components are left out.
leaf_list access_leaves(struct state *state, const struct memory_access *access, uint32_t value);

// Whether that member of a buffer's block has the buffer's elements.
bool access_is_element_array(const struct module *module, const struct instruction *block,
                             uint64_t member);

// The index of a struct's member at that depth of the place. 0 if `type` is no struct.
uint32_t access_member(const struct module *module, const struct place *place, size_t depth,
                       const struct instruction *type);

// Values that are in memory: variables, buffers' elements and texels, and parts of those.
//
// Naming a place emits no access. That waits until it is known which part is read or written.
#pragma once

#include "server/compile/hlsl/values/value.h"

struct variable {
    const char *name;
    bool is_const;
    bool is_written, is_read, is_atomic_target;

    // For the tracking of the resources that it holds.
    const struct routine *routine; // NULL unless it is a local
    int branches, loops;           // that were open where it was declared
};

// The indices that lead from a variable to one of its parts, last first.
struct path {
    uint32_t index;
    const struct path *outer;
};

// A component of a vector or a matrix. The two are ids.
struct cell {
    uint32_t row, column;
};

struct place {
    struct variable *variable;
    SpvStorageClass storage; // Image for a texel
    enum packing packing;
    uint32_t pointer;           // what the path starts from, unless that is a resource's variable
    struct hlsl_value resource; // of an element or a texel
    const struct path *path;
    uint32_t position, level; // of a texel

    // If there are cells, the place is those components of the `whole` at the path's end.
    struct type whole;
    struct cell cells[4];
    uint32_t cell_count;

    bool merges_choices; // an index that is not constant chose among resources
};

struct hlsl_value place_of_pointer(struct builder *ir, struct type type, uint32_t pointer,
                                   SpvStorageClass storage, const char *name);

// A new variable. `initial` is a constant or 0, and `name` may be NULL.
struct hlsl_value place_declare(struct builder *ir, struct type type, SpvStorageClass storage,
                                uint32_t initial, const char *name);

// A member of a cbuffer, whose variable may be defined later.
struct hlsl_value place_of_uniform(struct builder *ir, struct member member, uint32_t block,
                                   uint32_t index);

// An element of a structured buffer, or with no `index` what a ConstantBuffer holds.
struct hlsl_value place_of_element(struct builder *ir, struct hlsl_value buffer, uint32_t index);
struct hlsl_value place_of_texel(struct builder *ir, struct hlsl_value texture, uint32_t position,
                                 uint32_t level);

// These three give a place if they are given one, and otherwise a value.
struct hlsl_value place_member(struct builder *ir, struct hlsl_value whole, uint32_t member);
struct hlsl_value place_index(struct builder *ir, struct hlsl_value whole, struct hlsl_value index);

// Each component is given as 4 * row + column.
struct hlsl_value place_swizzle(struct builder *ir, struct hlsl_value whole,
                                const uint8_t *components, uint32_t count);

// Gives the value with its `id`, and with no place.
struct hlsl_value place_load(struct builder *ir, struct hlsl_value value);

// Converts the loaded `source`, stores it, and returns it as it was stored.
struct hlsl_value place_store(struct builder *ir, struct hlsl_value target,
                              struct hlsl_value source);

// The place of an argument that is loaded already, so that it can be written.
struct hlsl_value place_again(struct hlsl_value value);

// Applies an atomic instruction to a scalar, and returns what it held. `comparand` may be 0.
uint32_t place_atomic(struct builder *ir, struct hlsl_value target, SpvOp op, uint32_t operand,
                      uint32_t comparand);

// As place_atomic, on a pointer.
uint32_t pointer_atomic(struct builder *ir, uint32_t pointer, SpvOp op, uint32_t operand,
                        uint32_t comparand);

// The same place, in a form that another function can use. Its indices are left in Private
// variables, from which place_import reads them.
struct hlsl_value place_export(struct builder *ir, struct hlsl_value value);
struct hlsl_value place_import(struct builder *ir, struct hlsl_value value);

// Casts and bit fields are values that can be assigned, which changes a part of what they view.

struct bit_field {
    enum base base;
    uint32_t first, count;
};

struct hlsl_value view_as(struct builder *ir, struct hlsl_value whole, struct type type);
struct hlsl_value view_of_bits(struct builder *ir, struct hlsl_value whole, struct bit_field bits);

// What place_store does for a target that has a `view`.
struct hlsl_value view_store(struct builder *ir, struct hlsl_value target,
                             struct hlsl_value source);

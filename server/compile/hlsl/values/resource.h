// Textures, buffers and samplers as values.
//
// HLSL lets a resource be a parameter, a local, a member or an element, but a Vulkan kernel must
// name a global at each use. So a resource's value is its binding's number, and the compiler tracks
// which bindings it may be. That is nearly always one, whose variable is then used directly.
// Otherwise the use becomes a switch.
#pragma once

#include "server/compile/hlsl/values/type.h"

// One resource that the client binds.
struct binding {
    const char *name; // such as "Mask" or "Layers[1].albedo"
    struct type type;
    uint32_t number; // in the order of declaration
    bool is_coherent;

    // Variables are made when they are first used. A byte-address buffer has one for each size of
    // word: 1, 2, 4 and 8 bytes, and one for floats. Others use the first.
    uint32_t variables[5];
    uint32_t counter;
};

// The bindings that one resource may be. The list is shared, and never changed.
struct choice {
    struct binding *const *bindings;
    uint32_t count;
};

struct choice choice_of(struct builder *ir, struct binding *binding);
bool choice_equal(struct choice a, struct choice b);
struct choice choice_union(struct builder *ir, struct choice a, struct choice b);

// The variable of a binding. For a byte-address buffer it is an array of uint.
uint32_t binding_variable(struct builder *ir, struct binding *binding);
uint32_t binding_words(struct builder *ir, struct binding *binding, enum base word);
uint32_t binding_counter(struct builder *ir, struct binding *binding);

// What a texture's texels are read as: float, int or uint.
enum base texel_base(struct type element);

// Emits a use of a resource once for each binding that it may be:
//
//     struct use use = use_begin(ir, id, choice, result_type);
//     while (use_next(&use)) {
//         use.result = ... use.binding ...;
//     }
//
// `use.result` is then the result of the one that ran. `type` is 0 if there is no result.
struct use {
    struct binding *binding;
    uint32_t result;

    struct builder *ir;
    struct choice choice;
    uint32_t next;
    uint32_t *labels, end, variable;
};

struct use use_begin(struct builder *ir, uint32_t id, struct choice choice, uint32_t type);
bool use_next(struct use *use);

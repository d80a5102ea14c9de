// What an expression gives, and how values are taken apart, put together and converted.
//
// These functions take values that are loaded: see place.h.
#pragma once

#include "server/compile/hlsl/emit/code.h"
#include "server/compile/hlsl/values/layout.h"
#include "server/compile/hlsl/values/resource.h"

struct hlsl_value {
    struct type type;
    uint32_t id;               // 0 until it is loaded from its place
    const struct place *place; // NULL unless it is in memory
    const struct view *view;   // NULL unless it is a cast or a bit field of what can be assigned
    struct choice *choices;    // one for each resource in it
    struct choice *stored_choices; // those of its place, if it is loaded and still has that
    const char *name;              // of a constant, or the text of a string

    // A literal without a suffix takes the type of what it meets. A float literal keeps a double's
    // precision until then.
    bool is_literal;
    double exact;
};

typedef ARRAY(struct hlsl_value) value_list;

struct hlsl_value value_of(struct type type, uint32_t id);
struct hlsl_value value_integer(struct builder *ir, enum base base, uint64_t bits);
struct hlsl_value value_real(struct builder *ir, enum base base, double real);
struct hlsl_value value_literal(struct builder *ir, double real);
struct hlsl_value value_zero(struct builder *ir, struct type type);

// A value that is an error, with this message, only if the kernel needs it.
struct hlsl_value value_refused(struct builder *ir, struct type type, const char *sentence);

// Room for the choices of a value of this type, or NULL if it holds no resource.
struct choice *value_new_choices(struct builder *ir, struct type type);

// False unless it is a constant with one component. A float is cut to a whole number.
bool value_constant(struct builder *ir, struct hlsl_value value, int64_t *number);

struct hlsl_value value_part(struct builder *ir, struct hlsl_value whole, uint32_t index);

// The parts must have the right types.
struct hlsl_value value_compose(struct builder *ir, struct type type,
                                const struct hlsl_value *parts);

// Adds its scalars and resources to a list. A matrix gives them row by row.
void value_flatten(struct builder *ir, struct hlsl_value value, value_list *components);

// Converts as many components as the type holds, and makes a value of them.
struct hlsl_value value_build(struct builder *ir, struct type type,
                              const struct hlsl_value *components);

struct hlsl_value value_transpose(struct builder *ir, struct hlsl_value matrix);

// Reinterprets a scalar's or a vector's bits.
struct hlsl_value value_bitcast(struct builder *ir, struct hlsl_value value, struct type type);

struct use value_use(struct builder *ir, struct hlsl_value resource, uint32_t result_type);

bool value_converts(struct type from, struct type to); // implicitly

// Both fail if HLSL has no such conversion. The implicit one warns if it drops components.
struct hlsl_value value_convert(struct builder *ir, struct hlsl_value value, struct type type);
struct hlsl_value value_cast(struct builder *ir, struct hlsl_value value, struct type type);

// Converts the components of a scalar, a vector or a matrix.
struct hlsl_value value_with_base(struct builder *ir, struct hlsl_value value, enum base base);

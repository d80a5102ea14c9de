// HLSL's built-in functions. Each is a row of a table: an instruction, a function here, or a
// formula in HLSL over the others.
#pragma once

#include "server/compile/hlsl/values/place.h"

// What the arguments that share a type are converted to.
enum domain {
    DOMAIN_GIVEN,    // their common type
    DOMAIN_NUMBERS,  // that, with int for bool
    DOMAIN_REALS,    // that, with float for integers
    DOMAIN_SINGLES,  // that, with float for double too
    DOMAIN_INTEGERS, // 32 or 64 bits, with uint for floats
    DOMAIN_FLOAT,
    DOMAIN_UINT,
    DOMAIN_BOOL
};

struct intrinsic_call {
    struct builder *ir;
    const char *name;
    struct hlsl_value *arguments; // loaded, and with their places
    size_t count;
    const struct token *bracket; // that opens the arguments
    const struct intrinsic *intrinsic;
};

struct intrinsic {
    const char *name; // one that starts with '_' is only for formulas

    // A letter for each parameter:
    //   x  has the type that all the x share     v  as x, and not a matrix
    //   3  as x, cut or spread to 3 components   4  likewise
    //   s  a scalar of the x's base              n  any number, as it is given
    //   o  is written                            .  anything
    //   *  any further arguments
    const char *parameters;
    enum domain domain;

    // `let name = value;` may stand before the expression. The parameters are a, b, c and d.
    const char *formula;
    struct hlsl_value (*emit)(const struct intrinsic_call *call);
    uint32_t codes[3]; // for `emit`. Mostly an instruction for floats, signed and unsigned integers

    bool (*applies)(const struct hlsl_value *arguments); // NULL if the row is for all arguments
    bool takes_matrices;                                 // otherwise `emit` is called for each row
};

// Each ends with a row that has no name.
extern const struct intrinsic math_intrinsics[], bit_intrinsics[], thread_intrinsics[],
    texture_intrinsics[];

// Sets `call->intrinsic` to the first row that takes the arguments, if any does. Returns whether
// there is an intrinsic of that name.
bool intrinsic_find(struct intrinsic_call *call, bool is_in_formula);

void intrinsic_convert_arguments(struct intrinsic_call *call);
struct hlsl_value intrinsic_emit(const struct intrinsic_call *call);

// The one of the row's `codes` that is for this base.
uint32_t intrinsic_code(const struct intrinsic_call *call, enum base base);

// An `emit` for a GLSL.std.450 function whose result has its first argument's type.
struct hlsl_value intrinsic_glsl(const struct intrinsic_call *call);

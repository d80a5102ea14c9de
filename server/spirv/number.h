// The values of constants, for folding instructions at compile time.
#pragma once

#include "server/spirv/module.h"

// One component of a constant, in each form that its type may have.
struct number {
    uint64_t bits; // zero-extended
    int64_t with_sign;
    double real; // of a float of 32 or 64 bits
};

union real_bits {
    float narrow;
    double wide;
    uint64_t bits;
};

// False unless `id` is a constant scalar or vector.
bool number_read(const struct module *module, uint32_t id, uint32_t component,
                 struct number *number);

// False unless `op` is a select, or works on integers or bools. The result's bits above its type's
// width mean nothing.
bool number_apply(SpvOp op, const struct number operands[3], uint64_t *result);

// The Interlocked functions, which are both intrinsics and methods of byte-address buffers.
#pragma once

#include "server/compile/hlsl/values/place.h"

// An atomic's arguments after its target: a comparand for some, a value, and perhaps a variable for
// what the target held.
struct atomic {
    SpvOp op;
    uint32_t value, comparand;
    const struct hlsl_value *original;
};

// `operation` is what follows "Interlocked", such as "Add". Converts the values to `base`.
struct atomic atomic_read(struct builder *ir, const char *operation, enum base base,
                          const struct hlsl_value *arguments, size_t count);

// Gives the caller what the target held.
void atomic_finish(struct builder *ir, struct atomic atomic, struct hlsl_value held);

// The kernels of an HLSL file, and the macros that each is compiled with.
#pragma once

#include "server/compile/hlsl/preprocess/preprocess.h"

struct hlsl_kernel {
    const struct token *name;
    definition_list definitions; // the default keywords, then its #pragma kernel's macros
    bool is_repeated;            // a later #pragma kernel has the same name
};

typedef ARRAY(struct hlsl_kernel) hlsl_kernel_list;

// Finds at least one: those of #pragma kernel or, if there are none, the functions with numthreads.
enum status kernels_find(const struct request *request, struct arena *arena,
                         hlsl_kernel_list *kernels, struct error *error);

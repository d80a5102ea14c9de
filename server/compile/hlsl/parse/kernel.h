// Compiles one kernel of a preprocessed file.
#pragma once

#include "server/compile/common/compilation.h"
#include "server/compile/hlsl/preprocess/token.h"

struct parsed_kernel {
    const struct token *function; // the name in its definition
    string_list client_names;     // all that the file lets a client bind or set
    size_t progress;              // how far the compiler got, also if it failed
};

// Fills in `compilation->module`. The tokens must have been through syntax_prepare.
enum status kernel_compile(struct compilation *compilation, const struct token *tokens,
                           const struct token *name, struct parsed_kernel *result,
                           struct error *error);

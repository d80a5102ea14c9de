// HLSL's preprocessor. It opens no file: includes come from the request, then from our own headers.
#pragma once

#include "server/compile/hlsl/token.h"

typedef ARRAY(const char *) definition_list; // each is what would follow #define

struct preprocessed {
    struct token *tokens;
    ARRAY(struct token *) pragmas; // for each, a list of what follows #pragma
};

// The request's own macros override `definitions`.
enum status preprocess(const struct request *request, const definition_list *definitions,
                       struct arena *arena, struct preprocessed *result, struct error *error);

// As above, but it carries on past faults. It is for finding the kernels and keywords of a file,
// which may well be faulty without the macros that they bring.
struct preprocessed preprocess_leniently(const struct request *request,
                                         const definition_list *definitions, struct arena *arena);

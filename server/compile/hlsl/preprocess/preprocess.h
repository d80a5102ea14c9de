// HLSL's preprocessor. It opens no file: includes come from the request, then from our own headers.
#pragma once

#include "server/compile/hlsl/preprocess/macro.h"

typedef string_list definition_list; // each is what would follow #define

struct preprocessed {
    struct token *tokens;
    ARRAY(struct token *) pragmas; // for each, a list of what follows #pragma
    bool has_pasted_macro;
};

// The request's own macros override `definitions`.
enum status preprocess(const struct request *request, const definition_list *definitions,
                       enum pasting pasting, struct arena *arena, struct preprocessed *result,
                       struct error *error);

// As preprocess, but it ignores errors. It is for finding a file's kernels and keywords, since the
// file may not preprocess without the macros that those define.
struct preprocessed preprocess_leniently(const struct request *request,
                                         const definition_list *definitions, struct arena *arena);

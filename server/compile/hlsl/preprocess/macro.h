// The preprocessor's macros, and the expressions of #if.
#pragma once

#include "server/compile/hlsl/preprocess/token.h"

enum {
    MACRO_BUCKETS = 1024,
    MACRO_MOST_TOKENS = 2 << 20 // stops macros and includes that multiply without end
};

// What ## joins if an argument is a macro: its name, as in C and DXC, or its value, as in fxc.
enum pasting {
    PASTE_AS_WRITTEN,
    PASTE_EXPANDED
};

struct macros {
    struct arena *arena;
    struct macro *buckets[MACRO_BUCKETS];
    size_t tokens_made;
    enum pasting pasting;
    bool has_pasted_macro; // so `pasting` has mattered
};

// `line` holds the tokens after #define. The macro takes that list as its body.
enum status macro_define(struct macros *macros, struct token *line, struct error *error);
void macro_undefine(struct macros *macros, const char *name);
bool macro_is_defined(struct macros *macros, const char *name);

// Expands a list in place. New tokens take the file and line of the macro's use.
enum status macro_expand(struct macros *macros, struct token *list, struct error *error);

// Evaluates the expression in `line`, which follows the `directive` #if or #elif.
bool condition_evaluate(struct macros *macros, const struct token *directive, struct token *line,
                        struct error *error);

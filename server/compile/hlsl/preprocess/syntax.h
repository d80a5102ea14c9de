// What can be said of a list of tokens without knowing any types.
#pragma once

#include "server/compile/hlsl/preprocess/token.h"

// Operator precedence, from loosest to tightest. The levels between these need no names.
enum {
    PRECEDENCE_NONE,
    PRECEDENCE_ASSIGNMENT,
    PRECEDENCE_TERNARY,
    PRECEDENCE_SUM = 11,
    PRECEDENCE_UNARY = 13
};

// The precedence that a token would have as an infix operator, or PRECEDENCE_NONE.
int syntax_precedence(const struct token *op);

// Sets each opening bracket's `closer`. Fails unless the brackets are balanced.
enum status syntax_pair_brackets(struct token *list, struct arena *arena, struct error *error);

// Makes preprocessed tokens ready for the parser: refuses stray characters, pairs the brackets, and
// replaces each #pragma pack_matrix by the `matrix_order` of the tokens after it.
enum status syntax_prepare(struct token *list, struct arena *arena, struct error *error);

// Finds the extent of brackets and operands in a list of tokens, without knowing any types.
#pragma once

#include "server/compile/hlsl/token.h"

// Operator precedence, from loosest to tightest. The levels between these need no names.
enum {
    PRECEDENCE_NONE,
    PRECEDENCE_ASSIGN,
    PRECEDENCE_TERNARY,
    PRECEDENCE_UNARY = 13
};

// The precedence that a token would have as an infix operator, or PRECEDENCE_NONE.
int syntax_precedence(const struct token *op);

// As syntax_precedence, but PRECEDENCE_NONE unless the token really follows an operand.
int syntax_infix_precedence(struct token *token);

// Checks that brackets are balanced, which all the functions below assume.
enum status syntax_check_brackets(struct token *list, struct arena *arena, struct error *error);

// The bracket that matches, or the token itself if it is not one.
struct token *syntax_matching(struct token *token);

// The first token from `token` on that is one of `stops` and is not inside brackets. Failing that,
// the closing bracket or the end of the list that ended the search.
struct token *syntax_find(struct token *token, const char *stops);

// The first and last token of the expression around `token`. syntax_start passes over operators of
// at least this precedence, and syntax_end over those of a higher one.
struct token *syntax_start(struct token *token, int precedence);
struct token *syntax_end(struct token *token, int precedence);

struct span syntax_left_operand(struct token *op);
struct span syntax_right_operand(struct token *op);

// The ':' of a '?', or NULL.
struct token *syntax_colon(struct token *question);

// If the token opens a function's body, the '(' of its parameters. Otherwise NULL.
struct token *syntax_parameters(struct token *token);

// The dimensions in a numeric type's name: "3x3" for float3x3, "" for float. NULL for other tokens.
const char *syntax_shape(const struct token *token);

// Whether it is the '(' of a cast.
bool syntax_is_cast(struct token *token);

// Whether it is a word with a type before it, as in "float x".
bool syntax_is_declared(const struct token *token);

// Whether it names a variable that is assigned there, whole or in part.
bool syntax_is_assigned(struct token *token);

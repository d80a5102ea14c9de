// Finds the extent of brackets and operands in a list of tokens, without knowing any types.
#pragma once

#include "server/compile/hlsl/token.h"

// How tightly an operator binds. The levels between these have no need of names.
enum {
    BINDS_NOT,
    BINDS_AS_ASSIGNMENT,
    BINDS_AS_CHOICE,
    BINDS_AS_UNARY = 13
};

// The binding of a mark, if it stands between two operands.
int syntax_precedence(const struct token *mark);

// As above, but BINDS_NOT where the mark is a sign or the like.
int syntax_binding(struct token *token);

// The functions below need a list that has passed this.
enum status syntax_check_brackets(struct token *list, struct arena *arena, struct error *error);

// The bracket that matches, or the token itself if it is not one.
struct token *syntax_partner(struct token *token);

// The first of `marks` from `token` on that is not inside brackets, or else what ends the search:
// a closing bracket, or the end.
struct token *syntax_find(struct token *token, const char *marks);

// The longest runs around `token` whose operators bind at least as, or more than, `binding`.
struct token *syntax_start(struct token *token, int binding);
struct token *syntax_end(struct token *token, int binding);

struct span syntax_left_operand(struct token *mark);
struct span syntax_right_operand(struct token *mark);

// The ':' of a '?', or NULL.
struct token *syntax_colon(struct token *question);

// If the token opens a function's body, the '(' of its parameters. Otherwise NULL.
struct token *syntax_parameters(struct token *token);

// What follows the scalar's name in a type such as float3x3, or NULL if it is no such type.
const char *syntax_shape(const struct token *token);

// Whether it is the '(' of a cast.
bool syntax_is_cast(struct token *token);

// Whether it is a word with a type before it, as in "float x".
bool syntax_is_declared(const struct token *token);

// Whether it names a variable that is assigned there, whole or in part.
bool syntax_is_assigned(struct token *token);

// HLSL as a list of tokens, each of which remembers where it was written.
#pragma once

#include "server/compile/common/request.h"

enum token_kind {
    TOKEN_END, // the head of a list, whose text is empty
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PUNCTUATOR
};

// How a matrix lies in a buffer. The default is by columns.
enum matrix_order {
    ORDER_DEFAULT,
    ORDER_COLUMNS,
    ORDER_ROWS
};

// A list is circular and doubly linked, so a walk in either direction ends at its TOKEN_END head.
struct token {
    struct token *previous, *next;
    enum token_kind kind;
    const char *text;
    const char *file;
    uint32_t line;
    bool starts_line, follows_space;
    const struct expansion *expansion; // the macros whose expansion made it
    bool never_expands;                // it names one of those macros
    const struct token *closer;        // of an opening bracket
    enum matrix_order matrix_order;    // what #pragma pack_matrix says here
};

// A run of tokens, including both ends.
struct span {
    struct token *first, *last;
};

#define FOR_EACH_TOKEN(item, list)                                                                 \
    for (struct token * (item) = (list)->next; (item)->kind != TOKEN_END; (item) = (item)->next)

struct token *token_list(struct arena *arena);

// Makes a list of the text's tokens. An unterminated comment is left as the token "/*".
struct token *token_scan(struct arena *arena, const char *file, struct text text);

bool token_is(const struct token *token, const char *text);

// Whether the token is one of `choices`, which are separated by spaces.
bool token_in(const struct token *token, const char *choices);

// Puts a copy of `token` before `place`, and returns it.
struct token *token_copy(struct arena *arena, struct token *place, const struct token *token);

// The new tokens take the file and line of `place`.
void token_insert_before(struct arena *arena, struct token *place, const char *text);

// A removed span keeps its links into the list, so a walk can continue from it.
void token_remove(struct span span);
void token_move(struct span span, struct token *place); // to before `place`
void token_move_all(struct token *list, struct token *place);

// The text from `first` up to but not including `end`.
const char *token_join(struct arena *arena, const struct token *first, const struct token *end);

// Sets `error` to a compile error at the token's file and line.
enum status token_error(const struct token *token, struct error *error, const char *format, ...)
    PRINTF_LIKE(3);

// HLSL as a list of tokens, each of which remembers where it was written.
#pragma once

#include "server/compile/request.h"

enum token_kind {
    TOKEN_END, // the head of a list, whose text is empty
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK
};

// A list is a ring through its head, so a walk in either direction ends at TOKEN_END.
struct token {
    struct token *previous, *next;
    enum token_kind kind;
    const char *text;
    const char *file;
    uint32_t line;
    bool starts_line, follows_space;
    const struct expansion *expansion; // the macros that it came out of
    bool never_expands;                // it names one of those
    int attempt;                       // the last in which what it heads was cut short
};

// Both ends belong to it.
struct span {
    struct token *first, *last;
};

#define FOR_EACH_TOKEN(item, list)                                                                 \
    for (struct token * (item) = (list)->next; (item)->kind != TOKEN_END; (item) = (item)->next)

struct token *token_list(struct arena *arena);

// Makes a list of the text's tokens. A comment that never ends is left as the mark "/*".
struct token *token_scan(struct arena *arena, const char *file, struct text text);

bool token_is(const struct token *token, const char *text);

// `choices` has a space between each two.
bool token_in(const struct token *token, const char *choices);

// Puts a copy of `token` before `place`, and returns it.
struct token *token_copy(struct arena *arena, struct token *place, const struct token *token);

// The new tokens take the file and line of `place`.
void token_insert_before(struct arena *arena, struct token *place, const char *text);
void token_insert_after(struct arena *arena, struct token *place, const char *text);
void token_wrap(struct arena *arena, struct span span, const char *before, const char *after);

// A span that is removed still leads back into its list, so a walk can go on from it.
void token_remove(struct span span);
void token_move(struct span span, struct token *place);

// The text from `first` up to but not including `end`.
const char *token_join(struct arena *arena, const struct token *first, const struct token *end);

// Records a fault of the shader, after the token's file and line.
enum status token_error(const struct token *token, struct error *error, const char *format, ...)
    PRINTF_LIKE(3);

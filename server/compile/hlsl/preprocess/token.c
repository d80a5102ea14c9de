// Splits text into tokens, and edits lists of them.
#include "server/compile/hlsl/preprocess/token.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

struct token *token_list(struct arena *arena)
{
    struct token *head = arena_allocate(arena, 1, sizeof *head);
    *head = (struct token){.previous = head, .next = head, .text = "", .file = ""};
    return head;
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

// 0 if no line ends here.
static size_t line_end_length(const char *at)
{
    return at[0] == '\r' && at[1] == '\n' ? 2 : at[0] == '\r' || at[0] == '\n';
}

// A number includes its suffix and the 1.#INF of Microsoft's compilers, but no swizzle as in 1.xx.
static size_t number_length(const char *at)
{
    bool is_hexadecimal = at[0] == '0' && tolower((unsigned char)at[1]) == 'x';
    size_t length = 1;
    for (;; length++) {
        char letter = at[length];
        char before = (char)tolower((unsigned char)at[length - 1]);
        bool is_sign = (letter == '+' || letter == '-') && before == 'e' && !is_hexadecimal;
        bool is_point = letter == '.' && !(at[length + 1] && strchr("xyzwrgba", at[length + 1]));
        if (!is_word_letter(letter) && !is_point && !is_sign &&
            !(letter == '#' && before == '.' && at[length + 1] == 'I')) {
            return length;
        }
    }
}

static size_t punctuator_length(const char *at)
{
    static const char *const punctuators[] = {
        "<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
        "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "##", "::", "/*",
    };
    for (size_t i = 0; i < COUNT_OF(punctuators); i++) {
        if (at[0] == punctuators[i][0] &&
            strncmp(at, punctuators[i], strlen(punctuators[i])) == 0) {
            return strlen(punctuators[i]);
        }
    }
    return 1;
}

// 0 if the string does not end on its line.
static size_t string_length(const char *at)
{
    for (size_t length = 1; at[length] && !line_end_length(at + length); length++) {
        if (at[length] == '"') {
            return length + 1;
        }
        length += at[length] == '\\' && (at[length + 1] == '"' || at[length + 1] == '\\');
    }
    return 0;
}

static size_t measure(const char *at, enum token_kind *kind)
{
    size_t length = 1;
    if (isdigit((unsigned char)at[at[0] == '.'])) {
        *kind = TOKEN_NUMBER;
        length = number_length(at);
    } else if (is_word_letter(at[0])) {
        *kind = TOKEN_WORD;
        while (is_word_letter(at[length])) {
            length++;
        }
    } else if (at[0] == '"' && string_length(at)) {
        *kind = TOKEN_STRING;
        length = string_length(at);
    } else {
        *kind = TOKEN_PUNCTUATOR;
        length = punctuator_length(at);
    }
    return length;
}

static bool is_utf8(const char *at, const char *end)
{
    int wanted = 0; // continuation bytes
    for (; at < end; at++) {
        int ones = __builtin_clz(~((unsigned)(unsigned char)*at << 24));
        if ((ones == 1) != (wanted > 0)) {
            return false;
        }
        wanted = ones == 1 ? wanted - 1 : ones - (ones > 0);
    }
    return wanted == 0;
}

// In Shift-JIS, GBK and Big5, the second byte of a character may be that of a backslash.
static bool is_second_byte(const char *comment, const char *backslash)
{
    return comment && (unsigned char)backslash[-1] > 0x80 && !is_utf8(comment, backslash);
}

// Skips spaces, comments and line ends, and records them in the `next` token's line and flags.
static const char *skip_space(const char *at, struct token *next)
{
    const char *block_end = NULL;
    const char *line_comment = NULL; // where it began on this line
    while (*at) {
        size_t length = 1;
        if (line_end_length(at)) {
            length = line_end_length(at);
            next->line++;
            next->starts_line |= !block_end;
            line_comment = NULL;
        } else if (at[0] == '\\' && line_end_length(at + 1) && !is_second_byte(line_comment, at)) {
            length += line_end_length(at + 1);
            line_comment = line_comment ? at + length : NULL;
            next->line++;
        } else if (at == block_end) {
            length = 2;
            block_end = NULL;
        } else if (!block_end && !line_comment && !isspace((unsigned char)at[0])) {
            line_comment = at[0] == '/' && at[1] == '/' ? at : NULL;
            block_end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            if (!line_comment && !block_end) {
                break;
            }
            length = 2;
        }
        at += length;
        next->follows_space = true;
    }
    return at;
}

struct token *token_scan(struct arena *arena, const char *file, struct text text)
{
    struct token *list = token_list(arena);
    struct token next = {.file = file, .line = 1, .starts_line = true};
    const char *at = arena_print(arena, "%.*s", (int)text.size, text.size ? text.data : "");
    while (*(at = skip_space(at, &next))) {
        size_t length = measure(at, &next.kind);
        next.text = memcpy(arena_allocate(arena, length + 1, 1), at, length);
        token_copy(arena, list, &next);
        if (token_is(&next, "/*")) {
            break;
        }
        next.starts_line = next.follows_space = false;
        at += length;
    }
    return list;
}

bool token_is(const struct token *token, const char *text)
{
    return token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

bool token_in(const struct token *token, const char *choices)
{
    size_t length = strlen(token->text);
    for (const char *at = choices; length && (at = strstr(at, token->text)); at++) {
        if ((at == choices || at[-1] == ' ') && (at[length] == ' ' || !at[length])) {
            return true;
        }
    }
    return false;
}

static void link_before(struct span span, struct token *place)
{
    span.first->previous = place->previous;
    span.last->next = place;
    place->previous->next = span.first;
    place->previous = span.last;
}

struct token *token_copy(struct arena *arena, struct token *place, const struct token *token)
{
    struct token *copy = arena_allocate(arena, 1, sizeof *copy);
    *copy = *token;
    link_before((struct span){copy, copy}, place);
    return copy;
}

void token_insert_before(struct arena *arena, struct token *place, const char *text)
{
    struct token *list = token_scan(arena, place->file, text_of(text));
    FOR_EACH_TOKEN (token, list) {
        token->line = place->line;
    }
    token_move_all(list, place);
}

void token_remove(struct span span)
{
    span.first->previous->next = span.last->next;
    span.last->next->previous = span.first->previous;
}

void token_move(struct span span, struct token *place)
{
    token_remove(span);
    link_before(span, place);
}

void token_move_all(struct token *list, struct token *place)
{
    if (list->next != list) {
        token_move((struct span){list->next, list->previous}, place);
    }
}

const char *token_join(struct arena *arena, const struct token *first, const struct token *end)
{
    size_t size = 1;
    for (const struct token *token = first; token != end && token->kind; token = token->next) {
        size += strlen(token->text) + 1;
    }
    char *text = arena_allocate(arena, size, 1);
    char *at = text;
    for (const struct token *token = first; token != end && token->kind; token = token->next) {
        bool words_meet =
            token->kind != TOKEN_PUNCTUATOR && token->previous->kind != TOKEN_PUNCTUATOR;
        if (token != first && (token->follows_space || words_meet)) {
            *at++ = ' ';
        }
        at = stpcpy(at, token->text);
    }
    return text;
}

enum status token_error(const struct token *token, struct error *error, const char *format, ...)
{
    char sentence[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    token = token->kind == TOKEN_END ? token->previous : token;
    return error_set(error, STATUS_BAD_SHADER, "%s:%u: error: %s", token->file, token->line,
                     sentence);
}

// Reads numbers and strings.
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "server/compile/hlsl/parse/parser.h"

static struct hlsl_value read_real(struct builder *ir, double real, const char *suffix)
{
    if (!*suffix) {
        return value_literal(ir, real);
    }
    static const struct {
        const char *suffix;
        enum base base;
    } suffixes[] = {{"f", BASE_FLOAT}, {"h", BASE_HALF}, {"l", BASE_DOUBLE}, {"lf", BASE_DOUBLE}};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i].suffix) == 0) {
            return value_real(ir, suffixes[i].base, real);
        }
    }
    return (struct hlsl_value){0};
}

// A number has 32 bits unless it needs more, or its suffix is `ll`.
static struct hlsl_value read_integer(struct builder *ir, uint64_t number, const char *suffix)
{
    if (suffix[strspn(suffix, "uUlL")]) {
        return read_real(ir, (double)number, suffix);
    }
    bool is_unsigned = strpbrk(suffix, "uU");
    if (number > UINT32_MAX || strcasestr(suffix, "ll")) {
        return value_integer(ir, is_unsigned || number > INT64_MAX ? BASE_UINT64 : BASE_INT64,
                             number);
    }
    struct hlsl_value value =
        value_integer(ir, is_unsigned || number > INT32_MAX ? BASE_UINT : BASE_INT, number);
    value.is_literal = value.type.base == BASE_INT;
    return value;
}

struct hlsl_value literal_number(struct builder *ir, const char *number)
{
    char *suffix;
    errno = 0;
    uint64_t whole = strtoull(number, &suffix, 0);
    bool is_too_large = errno == ERANGE;
    bool is_hexadecimal = tolower((unsigned char)number[1]) == 'x';
    struct hlsl_value value = {0};
    if (!is_hexadecimal && strpbrk(number, ".eE")) {
        double real = strtod(number, &suffix);
        const char *rest = after_prefix(suffix, "#INF");
        value = read_real(ir, rest ? INFINITY : real, rest ? rest : suffix);
    } else if (!is_too_large) {
        value = read_integer(ir, whole, suffix);
    }
    if (!value.id) {
        builder_fail(ir, "'%.40s' is not a number that HLSL can hold", number);
    }
    return value;
}

const char *literal_string(struct parser *parser)
{
    ARRAY(char) text = {0};
    while (parser->token->kind == TOKEN_STRING) {
        for (const char *at = parser_take(parser)->text + 1; at[1]; at++) {
            bool is_escaped = at[0] == '\\' && at[2];
            at += is_escaped;
            const char *letter = is_escaped ? strchr("n\nt\tr\r", *at) : NULL;
            *arena_push(parser->arena, &text) = *(letter && isalpha(*letter) ? letter + 1 : at);
        }
    }
    *arena_push(parser->arena, &text) = '\0';
    return text.items;
}

// A token's text: a prefix with the version, then the id and the secret in hexadecimal.
#include "proto/token.h"

#include <ctype.h>
#include <endian.h>
#include <sodium.h>

#define PREFIX "kiln1_"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    PREFIX_BYTES = sizeof PREFIX - 1,
    DIGITS = 2 * sizeof(struct token),
};
_Static_assert(PREFIX_BYTES + DIGITS + 1 == TOKEN_TEXT_BYTES, "a token has no padding");

void token_format(const struct token *token, char text[TOKEN_TEXT_BYTES])
{
    struct token ordered = *token;
    ordered.id = htobe64(token->id);
    memcpy(text, PREFIX, PREFIX_BYTES);
    sodium_bin2hex(text + PREFIX_BYTES, DIGITS + 1, (const uint8_t *)&ordered, sizeof ordered);
    explicit_bzero(&ordered, sizeof ordered);
}

static struct text trim(struct text text)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = text.size >= mark && memcmp(text.data, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    while (start < text.size && isspace((unsigned char)text.data[start])) {
        start++;
    }
    while (start < text.size && isspace((unsigned char)text.data[text.size - 1])) {
        text.size--;
    }
    return (struct text){text.data + start, text.size - start};
}

// Comparing with the token's own text also checks the prefix, and the case of the digits.
static bool decode(const char *text, struct token *token)
{
    if (sodium_hex2bin((uint8_t *)token, sizeof *token, text + PREFIX_BYTES, DIGITS, NULL, NULL,
                       NULL) != 0) {
        return false;
    }
    token->id = be64toh(token->id);
    char own[TOKEN_TEXT_BYTES];
    token_format(token, own);
    bool is_same = sodium_memcmp(own, text, sizeof own - 1) == 0;
    explicit_bzero(own, sizeof own);
    return is_same;
}

enum status token_parse(struct text text, struct token *token, struct error *error)
{
    text = trim(text);
    if (text.size == TOKEN_TEXT_BYTES - 1 && decode(text.data, token)) {
        return STATUS_OK;
    }
    explicit_bzero(token, sizeof *token);
    return error_set(error, STATUS_DENIED,
                     "not a token: these %zu bytes should be " PREFIX " and %d of the characters "
                     "0-9 and a-f, as `kiln token new` prints them, in UTF-8 and not UTF-16",
                     text.size, DIGITS);
}

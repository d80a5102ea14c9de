// A token, and the text that people pass around.
#pragma once

#include "proto/error.h"
#include "proto/noise.h"
#include "proto/text.h"

enum {
    TOKEN_TEXT_BYTES = 87 // with the NUL
};

// Wipe it, and its text, with explicit_bzero when done.
struct token {
    uint64_t id; // no secret, and never 0
    uint8_t secret[NOISE_KEY_BYTES];
};

void token_format(const struct token *token, char text[TOKEN_TEXT_BYTES]);

// Skips a byte-order mark, and white space at both ends. Fails with STATUS_DENIED, and a message
// that quotes none of the text.
enum status token_parse(struct text text, struct token *token, struct error *error);

// The errors, findings and notes that the page shows, each with the lines that it is about.
#pragma once

#include <jansson.h>

#include "proto/error.h"

struct messages {
    json_t *shown; // by a key, in the order in which they came
    json_t *files; // as keys: the only files that a message may quote
};

// Adds a message, or replaces the one that has the key. `kind` is "error", "finding", "warning" or
// "note". If the text has a FILE:LINE of one of the files, the lines around that go with it. A new
// message also goes to standard error.
void messages_put(struct messages *messages, const char *key, const char *kind, const char *text);

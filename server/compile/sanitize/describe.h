// Tells the engine what the sanitizer has put into a kernel.
#pragma once

#include "server/compile/sanitize/state.h"

// Writes the map `sanitizer` that sanitize.h describes.
void describe_sanitizer(const struct state *state, uint32_t group_words, struct writer *writer);

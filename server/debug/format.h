// Formats one call of a shader's printf. docs/debugging.md lists the conversions.
#pragma once

#include "proto/writer.h"
#include "server/resource/instrumentation.h"

// Appends to a writer that holds bare text. `values` has the arguments' scalars, at any alignment.
void format_append(struct writer *text, struct text format, const struct print_argument *arguments,
                   size_t count, const uint8_t *values);

// Reads numbers as people type and export them. What is ambiguous is refused, never guessed.
#pragma once

#include "client/cli/array/ndarray.h"
#include "client/cli/text/sheet_options.h"

// Makes int64 if every number is written as an integer, and else float64. `text` ends in a NUL.
// `options` is NULL for a command that has none. Notes begin with `name`.
enum status sheet_read(const char *name, const char *text, const struct sheet_options *options,
                       struct ndarray *array, struct error *error);

// The syntax of the settings file: lines of NAME = VALUE, with comments and optional quotes.
#pragma once

#include "proto/error.h"

typedef enum status settings_line_fn(void *context, const char *name, const char *value,
                                     struct error *error);

// Calls `take` for each setting, up to the first failure, whose message starts with "FILE:LINE: ".
enum status settings_file_read(const char *path, settings_line_fn *take, void *context,
                               struct error *error);

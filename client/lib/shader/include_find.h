// Finds the file that an #include names, as Unity would on Windows or macOS.
#pragma once

#include <limits.h>

#include "proto/error.h"
#include "proto/text.h"

struct include_places {
    const char *including;    // the file with the #include, or NULL if that is in memory
    const char *shader;       // the file being compiled, likewise
    const char *const *paths; // ends in NULL, or is NULL
};

// Returns whether `path` is now a regular file. A name that could mean two files is an error.
bool include_find(const struct include_places *places, struct text name, char path[PATH_MAX],
                  struct error *error);

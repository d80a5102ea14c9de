// Collects the names that exist, and the one nearest to a misspelt name, for an error message.
#pragma once

#include <stddef.h>

// Set `wanted`, and leave the rest zero.
struct choices {
    const char *wanted;
    size_t distance; // in edits, from `nearest`
    char nearest[128];
    char all[400];
};

void choices_add(struct choices *choices, const char *name);

// Lists of strings, and the lookups that the compiler makes in names.
#pragma once

#include "proto/array.h"

#include <string.h>

typedef ARRAY(const char *) string_list;

static inline bool string_list_has(const string_list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

// The rest of `name` after `prefix`. NULL if `name` is NULL or starts otherwise.
static inline const char *after_prefix(const char *name, const char *prefix)
{
    return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

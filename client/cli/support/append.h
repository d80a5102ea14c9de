// Appends to an ARRAY, and records a lack of memory.
#pragma once

#include "proto/array.h"
#include "proto/error.h"

// The last argument is the item. Gives STATUS_OK, or what error_no_memory returns.
#define APPEND(array, error, ...)                                                                  \
    (array_reserve(array, 1) ? ((array)->items[(array)->count++] = (__VA_ARGS__), STATUS_OK)       \
                             : error_no_memory(error))

// Appending to a growable array, for code that collects its failures in a struct error.
#pragma once

#include "proto/array.h"
#include "proto/error.h"

// Appends `item`, or records that memory ran out. Gives whether it was appended.
#define array_add(array, item, error)                                                              \
    (array_reserve(array, 1) ? ((array)->items[(array)->count++] = (item), true)                   \
                             : (error_no_memory(error), false))

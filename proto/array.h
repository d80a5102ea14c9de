// Growable arrays. Zero is an empty array; free `items` when done.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof(*(fixed)))

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Makes room for `extra` more items, which may move the others. False when out of memory.
#define array_reserve(array, extra)                                                                \
    ((array)->capacity - (array)->count >= (size_t)(extra) ||                                      \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra),                     \
                sizeof *(array)->items))

// Adds one item and gives its address, for the caller to fill. NULL when out of memory.
#define array_push(array) (array_reserve(array, 1) ? &(array)->items[(array)->count++] : NULL)

// Makes `to` equal to `from`, and leaves its `items` not NULL. False when out of memory.
#define array_copy(to, from)                                                                       \
    ((to)->count = 0, array_reserve(to, (from)->count + 1) &&                                      \
                          ((to)->count = (from)->count,                                            \
                           !(to)->count || memcpy((to)->items, (from)->items,                      \
                                                  (to)->count * sizeof *(to)->items) != NULL))

bool array_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size);

// Growable arrays.
#include "proto/array.h"

#include <stdlib.h>
#include <string.h>

bool array_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 4;
    size_t target = needed > doubled ? needed : doubled;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, target, item_size);
    if (!items) {
        return false;
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = target;
    return true;
}

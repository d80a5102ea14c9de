// An arena allocator: everything in it is freed at once. A zeroed struct is an empty arena.
//
// These calls never fail: like SPIRV-Tools, they abort when memory runs out. In a compiler process
// that ends one compilation. In the engine it ends the engine, which the supervisor then replaces.
#pragma once

#include "proto/array.h"
#include "proto/error.h"

struct arena {
    struct arena_block *newest;
};

void arena_free(struct arena *arena);

// Gives `count` zeroed items.
void *arena_allocate(struct arena *arena, size_t count, size_t item_size);

char *arena_print(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

// As array_push, for an ARRAY whose items are in the arena. The new item is zero.
#define arena_push(arena, array)                                                                   \
    ((array)->items = arena_make_room(arena, (array)->items, (array)->count, &(array)->capacity,   \
                                      sizeof *(array)->items),                                     \
     &(array)->items[(array)->count++])

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size);

// An arena allocator. Each allocation is its own calloc, so that sanitizers see where it ends.
#include "server/spirv/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena_block {
    struct arena_block *older;
    max_align_t data[];
};

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void *arena_allocate(struct arena *arena, size_t count, size_t item_size)
{
    bool fits = count <= PTRDIFF_MAX / item_size;
    struct arena_block *block = fits ? calloc(1, sizeof *block + count * item_size) : NULL;
    if (!block) {
        abort();
    }
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

char *arena_print(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printed;
    int length = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (length < 0) {
        abort();
    }
    char *string = memcpy(arena_allocate(arena, (size_t)length + 1, 1), printed, (size_t)length);
    free(printed);
    return string;
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size)
{
    if (count < *capacity) {
        return items;
    }
    *capacity = count ? count * 2 : 4;
    void *larger = arena_allocate(arena, *capacity, item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

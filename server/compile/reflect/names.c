// Resolves name collisions by sorting the claims.
#include "server/compile/reflect/names.h"

#include <stdlib.h>

// By name, then the highest rank first, then in the order claimed.
static int compare_claims(const void *left, const void *right)
{
    const struct name_claim *a = *(struct name_claim *const *)left;
    const struct name_claim *b = *(struct name_claim *const *)right;
    int order = strcmp(a->name, b->name);
    if (order == 0) {
        order = (int)b->rank - (int)a->rank;
    }
    return order != 0 ? order : (a > b) - (a < b);
}

void names_resolve(claim_list *claims, struct arena *arena)
{
    size_t count = claims->count;
    struct name_claim **sorted = arena_allocate(arena, count, sizeof(struct name_claim *));
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &claims->items[i];
    }
    qsort(sorted, count, sizeof(struct name_claim *), compare_claims);

    struct name_claim *best = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!best || strcmp(best->name, sorted[i]->name) != 0) {
            best = sorted[i];
            best->won = true;
        } else if (sorted[i]->rank == best->rank && sorted[i]->owner != best->owner) {
            best->won = false;
        }
    }
}

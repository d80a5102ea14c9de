// Decides which of the things that want a name gets it.
#include "server/compile/names.h"

#include <stdlib.h>

void names_claim(struct name_contest *contest, struct arena *arena, struct name_claim claim)
{
    if (claim.name) {
        *arena_push(arena, &contest->claims) = claim;
    }
}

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

void names_settle(struct name_contest *contest, struct arena *arena)
{
    size_t count = contest->claims.count;
    struct name_claim **sorted = arena_allocate(arena, count, sizeof(struct name_claim *));
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &contest->claims.items[i];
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

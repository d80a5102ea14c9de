// What a batch reads and writes, kept while it runs to tell whether a later one may run beside it.
#pragma once

#include "server/resource/resource.h"

// A batch with more is taken to conflict with every other.
enum {
    FOOTPRINT_ACCESSES = 128
};

struct footprint {
    uint32_t count; // which may pass FOOTPRINT_ACCESSES
    struct {
        const struct resource *resource;
        struct access access;
    } items[FOOTPRINT_ACCESSES];
};

static inline void footprint_add(struct footprint *footprint, const struct resource *resource,
                                 struct access access)
{
    if (footprint->count < FOOTPRINT_ACCESSES) {
        footprint->items[footprint->count].resource = resource;
        footprint->items[footprint->count].access = access;
    }
    footprint->count++;
}

static inline bool footprints_conflict(const struct footprint *a, const struct footprint *b)
{
    if (a->count > FOOTPRINT_ACCESSES || b->count > FOOTPRINT_ACCESSES) {
        return true;
    }
    for (uint32_t i = 0; i < a->count; i++) {
        for (uint32_t j = 0; j < b->count; j++) {
            if (a->items[i].resource == b->items[j].resource &&
                accesses_conflict(a->items[i].access, b->items[j].access)) {
                return true;
            }
        }
    }
    return false;
}

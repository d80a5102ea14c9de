// Sorts a batch's commands into barrier levels, with one barrier between each level and the next.
//
// A barrier holds up the whole queue, so each command goes in the earliest level that follows every
// earlier command that it conflicts with: one whose bytes overlap its own, where either writes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Past these numbers, a resource's accesses are merged into one over its whole length. That may
// cost a barrier, but keeps the work for each command bounded.
enum {
    HAZARDS_ACCESSES = 8192,
    HAZARDS_ACCESSES_PER_RESOURCE = 64
};

struct access {
    uint64_t start;
    uint64_t end;
    bool writes;
};

static inline bool accesses_conflict(struct access a, struct access b)
{
    return (a.writes || b.writes) && a.start < b.end && b.start < a.end;
}

// What the open batch has done to one resource. Zero means nothing.
struct hazard_state {
    uint64_t batch;
    struct access_entry *entries;
    uint32_t entry_count;
    uint32_t first_read;  // the earliest level for a read, given the accesses that were merged
    uint32_t first_write; // the same for a write
};

struct hazards {
    uint64_t batch;
    uint32_t entry_count;
    struct access_entry {
        struct access access;
        uint32_t level;
        struct access_entry *next;
    } entries[HAZARDS_ACCESSES];
};

// Starts a batch, which empties every hazard state.
void hazards_begin(struct hazards *hazards);

uint32_t hazards_earliest(const struct hazards *hazards, const struct hazard_state *state,
                          struct access access);
void hazards_add(struct hazards *hazards, struct hazard_state *state, struct access access,
                 uint32_t level);

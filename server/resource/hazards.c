// Sorts a batch's commands into barrier levels.
#include "server/resource/hazards.h"

#include <stddef.h>

#include "server/base/arithmetic.h"

void hazards_begin(struct hazards *hazards)
{
    hazards->batch++;
    hazards->entry_count = 0;
}

uint32_t hazards_earliest(const struct hazards *hazards, const struct hazard_state *state,
                          struct access access)
{
    if (state->batch != hazards->batch) {
        return 0;
    }
    uint32_t level = access.writes ? state->first_write : state->first_read;
    for (const struct access_entry *entry = state->entries; entry; entry = entry->next) {
        if (entry->level >= level && accesses_conflict(entry->access, access)) {
            level = entry->level + 1;
        }
    }
    return level;
}

static void merge_all(struct hazard_state *state, const struct access_entry *entries)
{
    for (const struct access_entry *entry = entries; entry; entry = entry->next) {
        state->first_write = larger(state->first_write, entry->level + 1);
        if (entry->access.writes) {
            state->first_read = larger(state->first_read, entry->level + 1);
        }
    }
    state->entries = NULL;
    state->entry_count = 0;
}

// Lets an existing entry stand for the new access too, where that loses nothing. So neither a ring
// of slots nor a chain of steps over one range makes the list grow.
static bool absorb(struct access_entry *entry, struct access access, uint32_t level)
{
    struct access *old = &entry->access;
    if (old->writes != access.writes) {
        return false;
    }
    if (old->start == access.start && old->end == access.end) {
        entry->level = larger(entry->level, level);
        return true;
    }
    if (entry->level == level && old->start <= access.end && access.start <= old->end) {
        old->start = smaller(old->start, access.start);
        old->end = larger(old->end, access.end);
        return true;
    }
    return false;
}

void hazards_add(struct hazards *hazards, struct hazard_state *state, struct access access,
                 uint32_t level)
{
    if (state->batch != hazards->batch) {
        *state = (struct hazard_state){.batch = hazards->batch};
    }
    for (struct access_entry *entry = state->entries; entry; entry = entry->next) {
        if (absorb(entry, access, level)) {
            return;
        }
    }
    struct access_entry entry = {access, level, state->entries};
    if (hazards->entry_count == HAZARDS_ACCESSES ||
        state->entry_count == HAZARDS_ACCESSES_PER_RESOURCE) {
        merge_all(state, &entry);
        return;
    }
    state->entries = &hazards->entries[hazards->entry_count++];
    state->entry_count++;
    *state->entries = entry;
}

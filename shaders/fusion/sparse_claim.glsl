// Adds keys to a sparse grid's table, with 32-bit atomics alone and without waiting for any thread.
//
// Each word of an entry's key is written once, by compare-and-swap, and a thread goes on to the
// next word only if this one is its own. So a key that was begun is always finished, and all the
// threads that bring one key end at the same entry.

// An overfull table is noticed after this many probes, so that not every key has to search it.
const uint PROBES_PER_CHECK = 16;

layout(binding = 1) buffer StepState
{
    State state;
};

bool takes_word(uint entry, uint axis, uint word)
{
    uint found = atomicCompSwap(entries[entry].key[axis], 0, word);
    return found == 0 || found == word;
}

// Returns the key's entry, or NO_CELL if the table has overflowed.
uint claim_entry(ivec3 cell, uint capacity)
{
    uvec3 key = key_of(cell);
    uint entry = first_entry(key, capacity);
    for (uint i = 1; i <= MAX_PROBES; i++) {
        if (takes_word(entry, 0, key.x) && takes_word(entry, 1, key.y) &&
            takes_word(entry, 2, key.z)) {
            return entry;
        }
        if (i % PROBES_PER_CHECK == 0 && atomicOr(state.overflowed, 0) != 0) {
            break;
        }
        entry = next_entry(entry, capacity);
    }
    atomicOr(state.overflowed, 1);
    return NO_CELL;
}

void set_cell(uint index, ivec3 cell)
{
    uvec3 key = key_of(cell);
    entries[index] = Entry(uint[](key.x, key.y, key.z), 0);
}

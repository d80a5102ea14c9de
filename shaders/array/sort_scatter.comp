// Moves a tile's keys, and their values, to their places after one pass of a stable radix sort.
//
// Each subgroup ranks its run of the tile, a key a lane at a time: ballots find the lanes with the
// same digit, and the first of them bumps the run's count of it. The tile is then sorted in shared
// memory, so that keys with one digit leave together. It passes through there in parts, which lets
// more groups share a core.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require

#include "sort_digit.glsl"

layout(local_size_x_id = 2) in;
layout(constant_id = 3) const uint LANES = 32;
layout(constant_id = 4) const uint KEYS = 16; // of one thread
layout(constant_id = 5) const bool HAS_VALUES = false;
layout(constant_id = 6) const bool STABLE = true; // if not, the whole group ranks one run
layout(constant_id = 7) const uint PARTS = 1;

const uint THREADS = gl_WorkGroupSize.x;
const uint RUN_THREADS = STABLE ? LANES : THREADS;
const uint RUNS = THREADS / RUN_THREADS;
const uint TILE = THREADS * KEYS;
const uint PART = TILE / PARTS;

layout(binding = 1) readonly buffer Table
{
    uint table[];
};
layout(binding = 2) writeonly buffer KeyWindow
{
    uint key_window[]; // the part of the output that one binding holds
};
layout(binding = 3) readonly buffer Values
{
    uint values[];
};
layout(binding = 4) writeonly buffer ValueWindow
{
    uint value_window[];
};

// This holds three things in turn: each run's count of each digit, then where those keys
// start in the sorted tile, and then each part of the sorted tile.
shared uint scratch[PART > RUNS *DIGITS ? PART : RUNS *DIGITS];
// For each digit, what to add to a key's index in the sorted tile to get its index in the window.
shared uint output_offsets[DIGITS];
shared uint starts[DIGITS];

uint keys[KEYS];
uint ranks[KEYS]; // in the end, where each key goes in the sorted tile

void sync_lanes()
{
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared,
                   gl_SemanticsAcquireRelease);
}

// Where a thread's key lies in the tile.
uint tile_index(uint thread, uint i)
{
    return (thread / RUN_THREADS * KEYS + i) * RUN_THREADS + thread % RUN_THREADS;
}

// Counts a key, and returns how many of the run's earlier keys have its digit.
uint rank_in_run(uint digit, uint slot)
{
    if (!STABLE) {
        return atomicAdd(scratch[slot], 1);
    }
    uvec4 peers = subgroupBallot(true);
    unrolled_for (uint bit = 0; bit < DIGIT_BITS; bit++) {
        bool is_set = (digit & 1 << bit) != 0;
        uvec4 votes = subgroupBallot(is_set);
        peers &= is_set ? votes : ~votes;
    }
    uint earlier = scratch[slot];
    uint rank = LANES <= 32 ? bitCount(peers.x & gl_SubgroupLtMask.x)
                            : subgroupBallotExclusiveBitCount(peers);
    sync_lanes();
    if (rank == 0) {
        scratch[slot] = earlier + (LANES <= 32 ? bitCount(peers.x) : subgroupBallotBitCount(peers));
    }
    sync_lanes();
    return earlier + rank;
}

void turn_counts_into_starts(uint thread)
{
    for (uint digit = thread; digit < DIGITS; digit += THREADS) {
        uint total = 0;
        unrolled_for (uint i = 0; i < RUNS; i++) {
            total += scratch[i * DIGITS + digit];
        }
        starts[digit] = total;
    }
    barrier();
    if (gl_SubgroupID == 0) {
        const uint EACH = DIGITS / LANES;
        uint total = 0;
        unrolled_for (uint i = 0; i < EACH; i++) {
            total += starts[thread * EACH + i];
        }
        uint start = subgroupExclusiveAdd(total);
        unrolled_for (uint i = 0; i < EACH; i++) {
            uint count = starts[thread * EACH + i];
            starts[thread * EACH + i] = start;
            start += count;
        }
    }
    barrier();
    for (uint digit = thread; digit < DIGITS; digit += THREADS) {
        uint start = starts[digit];
        output_offsets[digit] -= start;
        unrolled_for (uint i = 0; i < RUNS; i++) {
            uint count = scratch[i * DIGITS + digit];
            scratch[i * DIGITS + digit] = start;
            start += count;
        }
    }
}

// Writes out the part of the sorted tile that begins at `start`.
void store_part(uint thread, uint start, uint tile_keys)
{
    barrier();
    unrolled_for (uint i = 0; i < KEYS; i++) {
        if (PARTS == 1 || ranks[i] - start < PART) {
            scratch[ranks[i] - start] = keys[i];
        }
    }
    barrier();
    uint targets[KEYS / PARTS];
    unrolled_for (uint i = 0; i < KEYS / PARTS; i++) {
        uint key = scratch[i * THREADS + thread];
        uint place = start + i * THREADS + thread;
        uint target = output_offsets[digit_of(key)] + place;
        targets[i] = place < tile_keys ? target : window_count;
        if (targets[i] < window_count) {
            key_window[targets[i]] = key;
        }
    }
    if (!HAS_VALUES) {
        return;
    }

    barrier();
    unrolled_for (uint i = 0; i < KEYS; i++) {
        if (PARTS == 1 || ranks[i] - start < PART) {
            scratch[ranks[i] - start] = values[gl_WorkGroupID.x * TILE + tile_index(thread, i)];
        }
    }
    barrier();
    unrolled_for (uint i = 0; i < KEYS / PARTS; i++) {
        if (targets[i] < window_count) {
            value_window[targets[i]] = scratch[i * THREADS + thread];
        }
    }
}

void main()
{
    uint thread = gl_SubgroupID * LANES + gl_SubgroupInvocationID;
    uint first = gl_WorkGroupID.x * TILE;
    uint tile_keys = min(TILE, key_count - first);
    unrolled_for (uint i = 0; i < KEYS; i++) {
        keys[i] = input_words[first + tile_index(thread, i)]; // past the end this reads zero
    }
    for (uint digit = thread; digit < DIGITS; digit += THREADS) {
        output_offsets[digit] =
            table[digit * table_width + first_tile + gl_WorkGroupID.x] - window_first;
    }
    unrolled_for (uint i = 0; i < (DIGITS + RUN_THREADS - 1) / RUN_THREADS; i++) {
        scratch[i * THREADS + thread] = 0;
    }
    if (tile_keys < TILE) {
        unrolled_for (uint i = 0; i < KEYS; i++) {
            keys[i] = tile_index(thread, i) < tile_keys ? keys[i] : padding();
        }
    }
    barrier();

    // To save registers, each word holds a key's slot in its high half and its rank in its low
    // half.
    unrolled_for (uint i = 0; i < KEYS; i++) {
        uint digit = digit_of(keys[i]);
        uint slot = thread / RUN_THREADS * DIGITS + digit;
        // Only a stable pass would leave the padding last. Slot 0 starts at 0, so it stays put.
        ranks[i] = STABLE || tile_index(thread, i) < tile_keys
                       ? (slot << 16) + rank_in_run(digit, slot)
                       : tile_index(thread, i);
    }
    barrier();
    turn_counts_into_starts(thread);
    barrier();
    unrolled_for (uint i = 0; i < KEYS; i++) {
        ranks[i] = scratch[ranks[i] >> 16] + (ranks[i] & 0xffff);
    }
    unrolled_for (uint part = 0; part < PARTS; part++) {
        store_part(thread, part * PART, tile_keys);
    }
}

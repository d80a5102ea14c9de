// The sanitizer's code on the GPU. server/compile/sanitize links these functions into a kernel,
// sets the constants, and makes `run_checked` the entry point.
//
// Nothing here waits for another thread or retries, and threads share only atomic words. So the
// checks hold in any order of threads and groups.
#version 450
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_KHR_memory_scope_semantics : require
#include "server/compile/sanitize/layout.h"

// The only constant that is left for the engine to set.
layout(constant_id = 0) const bool CHECKS_ALIASES = false;

layout(constant_id = 1) const uint GROUP_WIDTH = 1;
layout(constant_id = 2) const uint GROUP_HEIGHT = 1;
layout(constant_id = 3) const uint GROUP_DEPTH = 1;
layout(constant_id = 4) const uint LOCAL_BITS = 1; // enough for a thread's index in its group
layout(constant_id = 5) const uint FIRST_SITE = 1;
layout(constant_id = 6) const bool HAS_BARRIERS = true;

// A group has tallies for its barriers, and cells for its shared variables. They are in shared
// memory if they fit there, and otherwise GROUP_WORDS of the shadow buffer.
layout(constant_id = 7) const bool IN_SHARED = true;
layout(constant_id = 8) const uint GROUP_WORDS = 1;
layout(constant_id = 9) const uint TALLIES = 1;
layout(constant_id = 10) const uint SHARED_TALLIES = 1;
layout(constant_id = 11) const uint SHARED_CELLS = 1;

layout(binding = 0) buffer Shadow
{
    uint64_t shadow[];
};

shared uint shared_tallies[SHARED_TALLIES];
shared uint64_t shared_cells[SHARED_CELLS];

uint group;       // its number in the dispatch
bool has_words;   // this group has tallies and cells
uint group_words; // where they start, if they are in the shadow buffer
uint epoch;       // how many barriers this thread has passed

#define LOAD(word, scope) atomicLoad(word, scope, gl_StorageSemanticsNone, gl_SemanticsRelaxed)

// ---- What the engine has set

uvec2 resource_info(const uint index)
{
    return unpack32(shadow[SHADOW_RESOURCES + index]);
}

bool is_unset(const uint parameter)
{
    return (unpack32(shadow[SHADOW_UNSET + parameter / 64])[parameter / 32 % 2] >> parameter % 32 &
            1) != 0;
}

bool checks_aliases()
{
    return CHECKS_ALIASES;
}

// ---- Races
//
// A cell stands for a piece of memory that is only ever written whole. From its top, it holds the
// thread, the epoch and the signature of the first access since its group's last barrier, and then
// flags. That first access claims the cell. Each later one compares itself with the claim, and adds
// flags for the ways in which it differs.
//
// If the accesses come from several threads and have several signatures, then two of them differ in
// both, which is a race. The access that completes that pair of flags is one of the two, and
// reports it, as does any that differs from the claim in both. Between groups no barrier counts, so
// there is a second pair of flags that a new claim carries over.

uint64_t load_cell(const bool in_shared, const uint cell)
{
    return in_shared ? LOAD(shared_cells[cell], gl_ScopeWorkgroup)
                     : LOAD(shadow[cell], gl_ScopeDevice);
}

uint64_t swap_cell(const bool in_shared, const uint cell, const uint64_t old, const uint64_t claim)
{
    return in_shared ? atomicCompSwap(shared_cells[cell], old, claim)
                     : atomicCompSwap(shadow[cell], old, claim);
}

uint flag_cell(const bool in_shared, const uint cell, const uint flags)
{
    return uint(in_shared ? atomicOr(shared_cells[cell], uint64_t(flags))
                          : atomicOr(shadow[cell], uint64_t(flags)));
}

bool has_all(const uint flags, const uint wanted)
{
    return (flags & wanted) == wanted;
}

bool has_race(const uint flags)
{
    return has_all(flags, CELL_MANY_THREADS | CELL_MIXED) ||
           has_all(flags, CELL_MANY_GROUPS | CELL_EVER_MIXED);
}

bool has_too_many_barriers()
{
    return HAS_BARRIERS && epoch >> MOST_BARRIERS_BITS != 0;
}

bool has_too_many_threads()
{
    return group >> (HAS_BARRIERS ? MOST_THREADS_BITS : 32) - LOCAL_BITS != 0;
}

uint mix_hash(const uint hash, const uint word)
{
    uint mixed = (hash ^ word) * 0x9e3779b1U;
    return (mixed ^ mixed >> 15) * 0x85ebca6bU;
}

// Notes an access to a cell of the group or of a resource. `hash` is of the value that is written.
// Returns the cell's flags with those of TOUCH_, and the thread that has claimed it.
uvec2 touch(const bool of_group, const bool happens, const uint index, const uint line,
            const uint kind, const uint hash)
{
    const bool in_shared = of_group && IN_SHARED;
    const bool spans_groups = !of_group && HAS_BARRIERS;
    const uint thread_shift = 64 - (of_group ? LOCAL_BITS : spans_groups ? MOST_THREADS_BITS : 32);
    const uint epoch_bits = !HAS_BARRIERS ? 0 : of_group ? 22 : MOST_BARRIERS_BITS;
    const uint epoch_shift = thread_shift - epoch_bits;
    const uint signature_shift = CELL_FIRST_LINE + CELL_LINES;
    const uint signature_bits = min(epoch_shift - signature_shift, 31);
    const uint64_t epoch_mask = (1UL << thread_shift) - (1UL << epoch_shift);
    const uint64_t signature_mask = (1UL << epoch_shift) - (1UL << signature_shift);

    uint thread =
        of_group ? gl_LocalInvocationIndex : group << LOCAL_BITS | gl_LocalInvocationIndex;
    uint signature = kind == SIGNATURE_WRITE ? max(hash >> 32 - signature_bits, kind) : kind;
    uint own_flags =
        1U << CELL_FIRST_LINE + line | (of_group && kind != SIGNATURE_READ ? CELL_WRITTEN : 0);
    uint64_t mine = uint64_t(thread) << thread_shift | uint64_t(epoch) << epoch_shift & epoch_mask |
                    uint64_t(signature) << signature_shift | own_flags;
    uint cell = of_group && !IN_SHARED ? group_words + TALLIES + index : index;
    bool is_tracked = of_group ? has_words : !has_too_many_barriers() && !has_too_many_threads();

    uvec2 result = uvec2(0);
    if (happens && is_tracked) {
        uint64_t seen = load_cell(in_shared, cell);
        uint unwritten = (uint(seen) & CELL_WRITTEN) == 0 ? TOUCH_UNWRITTEN : 0;
        bool is_of_this_group = !spans_groups || ((seen ^ mine) >> thread_shift + LOCAL_BITS == 0 &&
                                                  (uint(seen) & CELL_MANY_GROUPS) == 0);
        if (seen == 0 || (is_of_this_group && ((seen ^ mine) & epoch_mask) != 0)) {
            const uint lines = (1U << signature_shift) - (1U << CELL_FIRST_LINE);
            uint carried = uint(seen) & (spans_groups ? CELL_EVER_MIXED | lines : CELL_WRITTEN);
            if (spans_groups && seen != 0 && ((seen ^ mine) & signature_mask) != 0) {
                carried |= CELL_EVER_MIXED;
            }
            // If this fails, another thread has made a claim that this access can be compared with.
            uint64_t before = swap_cell(in_shared, cell, seen, mine | carried);
            seen = before == seen ? mine | carried : before;
        }
        uint64_t difference = seen ^ mine;
        bool is_other_thread = difference >> thread_shift != 0;
        bool is_other_group = spans_groups && difference >> thread_shift + LOCAL_BITS != 0;
        bool is_mixed = (difference & signature_mask) != 0;
        uint old_flags = uint(seen) & (1U << signature_shift) - 1;
        uint new_flags = ~old_flags & (own_flags | (is_other_thread ? CELL_MANY_THREADS : 0) |
                                       (is_other_group ? CELL_MANY_GROUPS : 0) |
                                       (is_mixed ? CELL_MIXED | CELL_EVER_MIXED : 0));
        if (new_flags != 0) {
            // Only the new flags: the cell may have been claimed again since it was seen.
            old_flags |= flag_cell(in_shared, cell, new_flags) & (1U << signature_shift) - 1;
        }
        uint flags = old_flags | new_flags;
        bool races_with_claim =
            is_mixed && (is_other_group || (is_other_thread && (difference & epoch_mask) == 0));
        bool raced = races_with_claim || (has_race(flags) && !has_race(old_flags));
        uint claimant = uint(seen >> thread_shift) | (of_group ? group << LOCAL_BITS : 0);
        result = uvec2(flags | unwritten | (raced ? TOUCH_RACED : 0), claimant);
    }
    return result;
}

// For an access to a shared variable that cannot race, this is all that `touch` would tell.
bool is_unwritten(const bool happens, const uint index)
{
    bool is_tracked = happens && has_words;
    uint cell = is_tracked ? index + (IN_SHARED ? 0 : group_words + TALLIES) : 0;
    uint flags = uint(load_cell(IN_SHARED, cell));
    return is_tracked && (flags & CELL_WRITTEN) == 0;
}

// ---- Barriers
//
// Each thread counts its visits to each barrier. As it ends, it enters the counts in the group's
// tallies, which keep the highest and the lowest. The group's last thread compares the two.

void pass_barrier()
{
    epoch++;
}

uint load_tally(const uint tally)
{
    return IN_SHARED ? LOAD(shared_tallies[tally], gl_ScopeWorkgroup)
                     : uint(LOAD(shadow[group_words + tally], gl_ScopeDevice));
}

// A tally has a count above the complement of a thread's index.
void raise_tally(const uint tally, const uint count)
{
    uint value = count << LOCAL_BITS | ~gl_LocalInvocationIndex & (1U << LOCAL_BITS) - 1;
    if (has_words && load_tally(tally) < value) {
        if (IN_SHARED) {
            atomicMax(shared_tallies[tally], value);
        } else {
            atomicMax(shadow[group_words + tally], uint64_t(value));
        }
    }
}

void enter_visits(const uint barrier_number, const uint visits)
{
    raise_tally(1 + 2 * barrier_number, visits);
    raise_tally(2 + 2 * barrier_number, ~visits);
}

bool is_last_of_group()
{
    uint earlier = 0;
    memoryBarrier(gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                  gl_SemanticsAcquireRelease);
    if (has_words) {
        earlier =
            IN_SHARED ? atomicAdd(shared_tallies[0], 1) : uint(atomicAdd(shadow[group_words], 1UL));
    }
    memoryBarrier(gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                  gl_SemanticsAcquireRelease);
    return has_words && earlier + 1 == GROUP_WIDTH * GROUP_HEIGHT * GROUP_DEPTH;
}

// Gives the most visits and a thread that made them, then the fewest and such a thread.
uvec4 compare_visits(const uint barrier_number, const bool is_last)
{
    uvec4 result = uvec4(0);
    if (is_last) {
        uint most = load_tally(1 + 2 * barrier_number);
        uint fewest = load_tally(2 + 2 * barrier_number);
        uint mask = (1U << LOCAL_BITS) - 1;
        result = uvec4(most >> LOCAL_BITS, ~most & mask, ~fewest >> LOCAL_BITS, ~fewest & mask);
    }
    return result;
}

uint limits_passed()
{
    uint passed = (has_words ? 0 : PASSED_GROUPS) |
                  (has_too_many_barriers() ? PASSED_BARRIERS : 0) |
                  (has_too_many_threads() ? PASSED_THREADS : 0);
    return gl_LocalInvocationIndex == 0 ? passed : 0;
}

// ---- Findings
//
// A thread counts its failures at each site in its own variables, and writes them out as it ends.
// So a check that passes touches no memory, and the code that writes a finding exists once.

const uint NO_SITE = ~0U;
const uint THIS_THREAD = ~0U;

struct Finding {
    uint site, count;
    uint thread; // its index in the group, or THIS_THREAD
    uvec3 first_details, last_details;
};

uint next_site; // those before it have been written
Finding chosen;

void offer(const uint site, const uint count, const uint thread, const uvec3 first_details,
           const uvec3 last_details)
{
    if (count != 0 && site >= next_site && site < chosen.site) {
        chosen = Finding(site, count, thread, first_details, last_details);
    }
}

void write_chosen()
{
    const uvec3 size = uvec3(GROUP_WIDTH, GROUP_HEIGHT, GROUP_DEPTH);
    uint local = chosen.thread == THIS_THREAD ? gl_LocalInvocationIndex : chosen.thread;
    uvec3 id = gl_WorkGroupID * size +
               uvec3(local % size.x, local / size.x % size.y, local / (size.x * size.y));
    uvec3 threads = gl_NumWorkGroups * size;
    uint64_t rank = uint64_t(~((id.z * threads.y + id.y) * threads.x + id.x)) << 32;
    uint site = FIRST_SITE + chosen.site * SITE_WORDS;
    atomicAdd(shadow[site], uint64_t(chosen.count));
    if (rank >= LOAD(shadow[site + 1], gl_ScopeDevice)) {
        atomicMax(shadow[site + 1], rank | chosen.first_details.x);
        atomicMax(shadow[site + 2], rank | chosen.first_details.y);
        atomicMax(shadow[site + 3], rank | chosen.first_details.z);
        atomicMax(shadow[site + 4], rank | chosen.last_details.x);
        atomicMax(shadow[site + 5], rank | chosen.last_details.y);
        atomicMax(shadow[site + 6], rank | chosen.last_details.z);
        atomicMax(shadow[SHADOW_SIZE], uint64_t(gl_NumWorkGroups.x));
        atomicMax(shadow[SHADOW_SIZE + 1], uint64_t(gl_NumWorkGroups.y));
    }
}

// The passes fill these in: with what precedes the kernel, its call and what follows that, and an
// offer of each site.
void before_kernel()
{
}

void call_kernel()
{
}

void offer_sites()
{
}

void run_checked()
{
    uvec2 groups = unpack32(shadow[SHADOW_GROUPS]);
    group = (gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * gl_NumWorkGroups.x +
            gl_WorkGroupID.x;
    has_words = IN_SHARED || group < groups.x;
    group_words = groups.y + group * GROUP_WORDS;
    before_kernel();
    call_kernel();
    do {
        chosen.site = NO_SITE;
        offer_sites();
        if (chosen.site != NO_SITE) {
            write_chosen();
        }
        next_site = chosen.site + 1;
    } while (chosen.site != NO_SITE);
}

// Never run: the compiler keeps only the functions that are called.
void main()
{
    run_checked();
    touch(is_unset(0), checks_aliases(), resource_info(0).x, mix_hash(0, 0), 0, limits_passed());
    pass_barrier();
    is_unwritten(true, 0);
    enter_visits(0, compare_visits(0, is_last_of_group()).x);
    offer(0, 0, 0, uvec3(0), uvec3(0));
}

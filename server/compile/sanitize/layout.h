// The two buffers that an instrumented kernel shares with the engine. GLSL includes this file too.
#ifndef KILN_SANITIZE_LAYOUT_H
#define KILN_SANITIZE_LAYOUT_H

// NOLINTBEGIN(modernize-macro-to-enum): GLSL has no enumerations.

// The shadow buffer of one dispatch, in 64-bit words. The engine sets those before the first site,
// and zeroes the rest: the sites, each resource's cells, and each group's words.
#define SHADOW_GROUPS 0    // low half: how many groups have words; high half: where those start
#define SHADOW_SIZE 1      // two words: the dispatch's groups along x and y, written with a finding
#define SHADOW_RESOURCES 3 // for each: its elements; high half: its first cell, or 0 if it has none
#define SHADOW_UNSET 35    // a bit for each parameter that was not set
#define SHADOW_FIRST_SITE(parameters) (SHADOW_UNSET + ((parameters) + 63) / 64)

// A site is a check at one line of the source. Its first word counts the failures. Each of the
// others has a detail in its low half, and in its high half the complement of the thread's number,
// so that the largest value comes from the lowest thread.
#define SITE_DETAILS 6
#define SITE_WORDS (1 + SITE_DETAILS)

// A site's message is a template. This character, a letter and a detail's number stand for the
// detail as an `i`nt, a `u`int or a `f`loat, as a `t`hread of the group, or as the `o`ther access
// of a race.
#define DETAIL_MARK "\1"

// A cell's low bits. shaders/sanitize/checks.glsl explains cells.
#define CELL_MANY_THREADS 1U
#define CELL_MIXED 2U
#define CELL_MANY_GROUPS 4U
#define CELL_EVER_MIXED 8U
#define CELL_WRITTEN 16U
#define CELL_FIRST_LINE 5 // then a bit for each line of the source that has touched the cell
#define CELL_LINES 8

// In the result of `touch`, beside a cell's low bits.
#define TOUCH_RACED (1U << 31)
#define TOUCH_UNWRITTEN (1U << 30)

// What an access does. A plain write's signature comes from a hash of its value.
#define SIGNATURE_READ 0U
#define SIGNATURE_ATOMIC 1U
#define SIGNATURE_WRITE 2U

// A kernel with barriers is checked for races in its resources up to these counts.
#define MOST_BARRIERS_BITS 12
#define MOST_THREADS_BITS 28

// The bits of `limits_passed`.
#define PASSED_GROUPS 1U
#define PASSED_BARRIERS 2U
#define PASSED_THREADS 4U

// The print buffer of one job, in 32-bit words. A record is its format's number plus one, the
// thread's id, and the arguments.
#define PRINT_USED 0    // words of records; the last one may not have fitted
#define PRINT_DROPPED 1 // calls that found no room
#define PRINT_RECORDS 2
#define PRINT_RECORD_HEADER 4
#define PRINT_CAPACITY 65536   // more would hold up the engine's loop while it formats them
#define PRINT_MOST_NUMBERS 256 // in one call

// NOLINTEND(modernize-macro-to-enum)

#ifndef VULKAN // which GLSL defines
#include <stdint.h>

// How many bits hold a thread's index in a group of that size.
static inline uint32_t shadow_local_bits(const uint32_t size[3])
{
    uint32_t bits = 1;
    while (UINT64_C(1) << bits < (uint64_t)size[0] * size[1] * size[2]) {
        bits++;
    }
    return bits;
}
#endif

#endif

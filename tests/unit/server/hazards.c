// Barrier levels keep every conflict in order, and add no barrier that the work does not need.
#include "server/resource/hazards.h"

#include <stdlib.h>

#include "tests/check.h"

static struct hazards hazards;

static uint32_t place(struct hazard_state *hazard, uint64_t start, uint64_t end, bool writes)
{
    struct access access = {start, end, writes};
    uint32_t level = hazards_earliest(&hazards, hazard, access);
    hazards_add(&hazards, hazard, access, level);
    return level;
}

static void only_conflicts_are_kept_apart(void **state)
{
    (void)state;
    struct hazard_state hazard = {0};
    hazards_begin(&hazards);
    assert_int_equal(place(&hazard, 0, 100, false), 0);
    assert_int_equal(place(&hazard, 50, 150, false), 0);
    assert_int_equal(place(&hazard, 150, 200, true), 0);
    assert_int_equal(place(&hazard, 149, 150, true), 1);
    assert_int_equal(place(&hazard, 0, 149, false), 0);
    assert_int_equal(place(&hazard, 0, 200, false), 2);
    assert_int_equal(place(&hazard, 0, 1, true), 3);
    hazards_begin(&hazards);
    assert_int_equal(place(&hazard, 0, 200, true), 0);
}

static void a_long_ring_of_slots_is_one_level(void **state)
{
    (void)state;
    struct hazard_state hazard = {0};
    hazards_begin(&hazards);
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t slot = (i + 700) % 1000;
        assert_int_equal(place(&hazard, slot * 256, slot * 256 + 256, true), 0);
    }
}

static void no_conflict_is_lost_when_the_list_overflows(void **state)
{
    (void)state;
    enum {
        COUNT = 12000,
        BUFFERS = 150
    };
    static struct hazard_state lists[BUFFERS];
    static struct placed {
        long buffer;
        struct access access;
        uint32_t level;
    } placed[COUNT];
    unsigned short seed[3] = {1, 2, 3};
    hazards_begin(&hazards);
    for (struct placed *now = placed; now < placed + COUNT; now++) {
        uint64_t start = (uint64_t)nrand48(seed) % 2000;
        now->buffer = nrand48(seed) % BUFFERS;
        now->access = (struct access){start, start + 1 + nrand48(seed) % 40, nrand48(seed) % 2};
        now->level = place(&lists[now->buffer], start, now->access.end, now->access.writes);
        for (const struct placed *old = placed; old < now; old++) {
            if (old->buffer == now->buffer && (old->access.writes || now->access.writes) &&
                old->access.start < now->access.end && start < old->access.end) {
                assert_true(old->level < now->level);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_conflicts_are_kept_apart),
        cmocka_unit_test(a_long_ring_of_slots_is_one_level),
        cmocka_unit_test(no_conflict_is_lost_when_the_list_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

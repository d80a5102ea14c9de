// Waves keep every conflict in order, and add no barrier that the work does not need.
#include "server/engine/waves.h"

#include <stdlib.h>

#include "tests/check.h"

static struct waves waves;

static uint32_t place(struct history *history, uint64_t start, uint64_t end, bool writes)
{
    struct touch touch = {start, end, writes};
    uint32_t wave = waves_earliest(&waves, history, touch);
    waves_note(&waves, history, touch, wave);
    return wave;
}

static void only_conflicts_are_kept_apart(void **state)
{
    (void)state;
    struct history history = {0};
    waves_begin(&waves);
    assert_int_equal(place(&history, 0, 100, false), 0);
    assert_int_equal(place(&history, 50, 150, false), 0);
    assert_int_equal(place(&history, 150, 200, true), 0);
    assert_int_equal(place(&history, 149, 150, true), 1);
    assert_int_equal(place(&history, 0, 149, false), 0);
    assert_int_equal(place(&history, 0, 200, false), 2);
    assert_int_equal(place(&history, 0, 1, true), 3);
    waves_begin(&waves);
    assert_int_equal(place(&history, 0, 200, true), 0);
}

static void a_long_ring_of_slots_is_one_wave(void **state)
{
    (void)state;
    struct history history = {0};
    waves_begin(&waves);
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t slot = (i + 700) % 1000;
        assert_int_equal(place(&history, slot * 256, slot * 256 + 256, true), 0);
    }
}

static void no_conflict_is_lost_when_the_history_overflows(void **state)
{
    (void)state;
    enum {
        COUNT = 12000,
        BUFFERS = 150
    };
    static struct history histories[BUFFERS];
    static struct placed {
        long buffer;
        struct touch touch;
        uint32_t wave;
    } placed[COUNT];
    unsigned short seed[3] = {1, 2, 3};
    waves_begin(&waves);
    for (struct placed *now = placed; now < placed + COUNT; now++) {
        uint64_t start = (uint64_t)nrand48(seed) % 2000;
        now->buffer = nrand48(seed) % BUFFERS;
        now->touch = (struct touch){start, start + 1 + nrand48(seed) % 40, nrand48(seed) % 2};
        now->wave = place(&histories[now->buffer], start, now->touch.end, now->touch.writes);
        for (const struct placed *old = placed; old < now; old++) {
            if (old->buffer == now->buffer && (old->touch.writes || now->touch.writes) &&
                old->touch.start < now->touch.end && start < old->touch.end) {
                assert_true(old->wave < now->wave);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_conflicts_are_kept_apart),
        cmocka_unit_test(a_long_ring_of_slots_is_one_wave),
        cmocka_unit_test(no_conflict_is_lost_when_the_history_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

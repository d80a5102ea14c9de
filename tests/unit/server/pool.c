// The pool finds a spare large slab of the right size, without going through those of other sizes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "server/resource/pool.h"

#define PAGE (UINT64_C(2) << 20)

struct gpu_block {
    uint64_t size;
};

enum status gpu_block_create(struct gpu *gpu, enum gpu_place place, uint64_t size,
                             struct gpu_block **result, struct error *error)
{
    (void)gpu, (void)place, (void)error;
    *result = test_malloc(sizeof **result);
    (*result)->size = size;
    return STATUS_OK;
}

void gpu_block_destroy(struct gpu_block *block)
{
    test_free(block);
}

static void add_slab(struct pool *pool, uint64_t size)
{
    struct slab *slab = NULL;
    assert_int_equal(slab_create(NULL, 0, size, &slab, &(struct error){0}), STATUS_OK);
    pool_add(pool, slab);
}

static void drain(struct pool *pool)
{
    struct link evicted;
    list_init(&evicted);
    pool_evict(pool, true, &evicted);
    slab_destroy_all(&evicted);
    assert_int_equal(pool->size, 0);
    assert_int_equal(pool->spare_count, 0);
}

static void each_large_size_gets_its_own_slab(void **state)
{
    (void)state;
    struct pool pool;
    pool_init(&pool);
    for (uint64_t pages = 2; pages < 3 * POOL_LARGE_CLASSES; pages++) {
        struct slot slot;
        struct slot another;
        uint64_t size = (pages - 1) * PAGE + 1;
        assert_false(pool_take(&pool, 0, size, &slot));
        add_slab(&pool, size);
        assert_true(pool_take(&pool, 0, size, &slot));
        assert_false(pool_take(&pool, 0, size, &another));
        pool_give(&pool, &slot);
        assert_true(pool_take(&pool, 0, pages * PAGE, &slot));
        assert_int_equal(slot.span.block->size, pages * PAGE);
        pool_give(&pool, &slot);
    }
    drain(&pool);
}

static void near_sizes_are_kept_apart(void **state)
{
    (void)state;
    struct pool pool;
    pool_init(&pool);
    for (uint64_t pages = 1; pages <= 1 + POOL_LARGE_CLASSES; pages++) {
        add_slab(&pool, pages * PAGE);
    }
    int lists = 0;
    for (int i = 0; i < POOL_CLASSES; i++) {
        lists += !list_is_empty(&pool.open[0][i]);
    }
    assert_int_equal(lists, 1 + POOL_LARGE_CLASSES);
    drain(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_large_size_gets_its_own_slab),
        cmocka_unit_test(near_sizes_are_kept_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

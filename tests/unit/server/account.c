// However greedy a connection or an owner is, others still get allocations.
#include "server/resource/resource.h"
#include "tests/check.h"

static const uint64_t no_limit = UINT64_MAX;

// Takes allocations until one is refused, and returns how many.
static uint64_t take_all(struct device *device, struct account *owner)
{
    struct account *connection = account_create(owner, &no_limit);
    struct error error = {0};
    while (!resource_check_dedicated(device, connection, 1, &error)) {
        account_charge_allocations(connection, 1);
        device->allocations++;
    }
    assert_int_equal(error.status, STATUS_NO_MEMORY);
    uint64_t taken = connection->allocations;
    object_release(connection);
    return taken;
}

static void each_leaves_some_for_the_next(void **state)
{
    (void)state;
    struct device device = {.most_allocations = 4096, .pool.slab_count = 72};
    struct account *owners[] = {account_create(NULL, &no_limit), account_create(NULL, &no_limit)};
    assert_int_equal(take_all(&device, owners[0]), 2400);
    assert_in_range(take_all(&device, owners[0]), 400, 500);
    assert_int_equal(take_all(&device, owners[0]), 0);
    assert_in_range(take_all(&device, owners[1]), 100, 200);
    assert_true(device.allocations + device.pool.slab_count < 3072);
    object_release(owners[0]);
    object_release(owners[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_leaves_some_for_the_next)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

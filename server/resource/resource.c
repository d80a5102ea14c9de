// What buffers and textures have in common.
#include "server/resource/resource.h"

#include <stdlib.h>

#include "server/base/arithmetic.h"

void *resource_allocate(struct device *device, size_t size, void (*destroy)(struct object *object),
                        struct error *error)
{
    struct resource *resource = calloc(1, size);
    if (resource) {
        resource->object = (struct object){OBJECT_RESOURCE, 1, destroy};
        resource->device = device;
    } else {
        error_no_memory(error);
    }
    return resource;
}

void resource_free(struct resource *resource)
{
    resource_charge(resource, NULL, 0);
    object_release(resource->dedicated);
    object_release(resource->name);
    free(resource->type);
    free(resource);
}

uint64_t resource_footprint(const struct resource *resource)
{
    return resource->dedicated ? larger(resource->size, RESOURCE_ALLOCATION_BYTES) : resource->size;
}

enum status resource_check_dedicated(const struct device *device, const struct account *account,
                                     uint64_t size, struct error *error)
{
    if (!account_check(account, larger(size, RESOURCE_ALLOCATION_BYTES), error)) {
        // A quarter is kept for the pool's slabs, the connections' rings and the driver.
        uint64_t most = device->most_allocations - device->most_allocations / 4;
        account_check_allocation(
            account, most - smaller(most, device->allocations + device->pool.slab_count), error);
    }
    return error->status;
}

void resource_charge(struct resource *resource, struct account *account, uint64_t charge)
{
    struct account *old = resource->account;
    uint64_t had = resource->is_allocation_charged;
    uint64_t has = resource->is_allocation_charged = account && resource->dedicated;
    account_charge(old, -resource->charge);
    account_charge_allocations(old, -had);
    account_charge(account, charge);
    account_charge_allocations(account, has);
    resource->device->allocations += has - had;
    resource->device->memory_used += charge - resource->charge;
    resource->charge = charge;
    resource->account = object_retain(account);
    object_release(old);
}

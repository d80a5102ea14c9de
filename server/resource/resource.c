// What buffers and textures have in common.
#include "server/resource/resource.h"

#include <stdlib.h>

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

void resource_charge(struct resource *resource, struct account *account, uint64_t charge)
{
    struct account *old = resource->account;
    if (old) {
        old->used -= resource->charge;
    }
    if (account) {
        account->used += charge;
    }
    resource->device->memory_used += charge - resource->charge;
    resource->charge = charge;
    resource->account = object_retain(account);
    object_release(old);
}

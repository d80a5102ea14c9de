// Opens and closes the device.
#include "server/resource/device.h"

#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/base/log.h"
#include "server/store/store.h"

static const char cache_name[] = "pipelines";

// Linux's default for vm.max_map_count. Any allocation may take one of the process's mappings.
enum {
    MOST_MAPPINGS = 65530
};

void device_init(struct device *device, uv_loop_t *loop)
{
    *device = (struct device){.tasks.loop = loop};
    list_init(&device->tasks.running);
    list_init(&device->kernels);
    list_init(&device->builtin_programs);
    list_init(&device->spare_jobs);
    pool_init(&device->pool);
}

enum status device_open(struct device *device, const struct gpu_desc *desc, int store,
                        struct error *error)
{
    if (gpu_create(desc, &device->gpu, error)) {
        return error->status;
    }
    device->info = gpu_info(device->gpu);
    device->most_allocations = smaller(device->info->allocations, MOST_MAPPINGS);
    struct error unread = {0};
    void *cache;
    size_t size = 0;
    if (store_read(store, cache_name, &cache, &size, &unread) &&
        unread.status != STATUS_NOT_FOUND) {
        log_warning("%s; kernels will be compiled afresh", unread.message);
    }
    gpu_cache_load(device->gpu, cache, cache ? size : 0);
    free(cache);
    return gpu_probe_loop_limit(device->gpu, &device->loop_limit, error);
}

void device_close(struct device *device, int store)
{
    struct error error = {0};
    size_t size;
    void *cache = gpu_cache_save(device->gpu, &size);
    if (cache && store_write(store, cache_name, cache, size, &error)) {
        log_error("%s", error.message);
    }
    free(cache);

    struct link slabs;
    list_init(&slabs);
    pool_evict(&device->pool, true, &slabs);
    slab_destroy_all(&slabs);
    gpu_destroy(device->gpu);
}

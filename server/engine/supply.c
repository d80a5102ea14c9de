// Gets memory from the driver, and gives it back, without blocking the loop.
#include "server/engine/supply.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "proto/memfd.h"
#include "server/arithmetic.h"
#include "server/engine/chore.h"

struct growth {
    struct chore chore;
    enum gpu_place place;
    uint64_t size;
    struct link evicted;
    struct slab *slab;
};

static void grow(struct chore *chore)
{
    struct growth *growth = (struct growth *)chore;
    slab_destroy_all(&growth->evicted);
    slab_create(chore->engine->gpu, growth->place, growth->size, &growth->slab, &chore->error);
}

static void after_growing(struct chore *chore)
{
    struct growth *growth = (struct growth *)chore;
    struct pool *pool = &chore->engine->pool;
    if (growth->slab) {
        pool_add(pool, growth->slab);
    } else if (pool->spare_count) {
        // Spare slabs of other sizes may be what fills the device.
        chore->error.status = STATUS_OK;
        pool_evict(pool, true, &growth->evicted);
        chore_run(chore, grow, after_growing);
        return;
    }
    error_within(&chore->error, "%" PRIu64 " bytes", growth->size);
    chore_end(chore);
}

enum status supply_slot(struct requester *requester, enum gpu_place place, uint64_t size,
                        struct slot *slot, struct error *error)
{
    struct engine *engine = requester->engine;
    if (size > engine->device->largest_block) {
        return error_set(error, STATUS_NO_MEMORY,
                         "%" PRIu64 " bytes is more memory than the device gives in one piece "
                         "(%" PRIu64 ")",
                         size, engine->device->largest_block);
    }
    if (pool_take(&engine->pool, place, size, slot)) {
        return STATUS_OK;
    }
    struct chore_key key = {CHORE_SLAB, {place, pool_slot_size(size)}};
    if (chore_join(requester, key, error)) {
        return error->status;
    }
    struct growth *growth = chore_create(engine, key, sizeof *growth);
    if (!growth) {
        return error_no_memory(error);
    }
    growth->place = place;
    growth->size = size;
    list_init(&growth->evicted);
    // A CPU device would take the machine's last page sooner than fail, so do not wait for that.
    if (engine->pool.size + size > engine->device->memory) {
        pool_evict(&engine->pool, true, &growth->evicted);
    }
    chore_run(&growth->chore, grow, after_growing);
    return chore_join(requester, key, error);
}

// The making of something that only the client that asked can use.
struct acquisition {
    struct chore chore;
    int memfd;
    uint64_t size;
    struct gpu_image_desc image;
    struct holding holding;
};

static void acquire(struct chore *chore)
{
    struct acquisition *order = (struct acquisition *)chore;
    struct gpu *gpu = chore->engine->gpu;
    if (order->image.kind) {
        gpu_image_create(gpu, &order->image, &order->holding.image, &chore->error);
    } else {
        gpu_block_import(gpu, order->memfd, order->size, &order->holding.block, &chore->error);
        close(order->memfd);
    }
}

static void after_acquiring(struct chore *chore)
{
    struct holding *holding = &((struct acquisition *)chore)->holding;
    struct requester *requester = list_first(&chore->waiters, struct requester, link);
    if (requester) {
        requester->acquired = *holding;
    } else {
        supply_dispose(chore->engine, holding);
    }
    chore_end(chore);
}

static enum status start_acquiring(struct requester *requester, struct acquisition order,
                                   struct error *error)
{
    struct chore_key key = {CHORE_ACQUISITION, {(uintptr_t)requester, uv_hrtime()}};
    struct acquisition *started = chore_create(requester->engine, key, sizeof *started);
    if (!started) {
        return error_no_memory(error);
    }
    order.chore = started->chore;
    *started = order;
    chore_run(&started->chore, acquire, after_acquiring);
    return chore_join(requester, key, error);
}

static bool collect(struct requester *requester, struct holding *holding)
{
    *holding = requester->acquired;
    requester->acquired = (struct holding){0};
    return holding->block || holding->image;
}

enum status supply_image(struct requester *requester, const struct gpu_image_desc *desc,
                         struct holding *holding, struct error *error)
{
    return collect(requester, holding)
               ? STATUS_OK
               : start_acquiring(requester, (struct acquisition){.image = *desc}, error);
}

enum status supply_import(struct requester *requester, int memfd, uint64_t size,
                          struct holding *holding, struct error *error)
{
    if (collect(requester, holding)) {
        return STATUS_OK;
    }
    if (!requester->engine->device->can_import) {
        return error_set(error, STATUS_UNSUPPORTED, "this daemon does not take shared memory");
    }
    size = round_up(size, GPU_IMPORT_ALIGNMENT);
    if (memfd_check(memfd, size, error)) {
        return error->status;
    }
    // The chore may outlive the connection, and so the frame's own descriptor.
    int copy = fcntl(memfd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot keep the shared memory");
    }
    if (start_acquiring(requester, (struct acquisition){.memfd = copy, .size = size}, error) !=
        STATUS_BUSY) {
        close(copy);
    }
    return error->status;
}

struct disposal {
    struct chore chore;
    struct holding holding;
    struct link slabs;
};

static void destroy_holding(struct holding holding)
{
    gpu_block_destroy(holding.block);
    gpu_image_destroy(holding.image);
    gpu_canvas_destroy(holding.canvas);
}

static void dispose(struct chore *chore)
{
    struct disposal *disposal = (struct disposal *)chore;
    destroy_holding(disposal->holding);
    slab_destroy_all(&disposal->slabs);
}

static struct disposal *disposal_create(struct engine *engine)
{
    struct disposal *disposal =
        chore_create(engine, (struct chore_key){CHORE_DISPOSAL}, sizeof *disposal);
    if (disposal) {
        list_init(&disposal->slabs);
    }
    return disposal;
}

void supply_dispose(struct engine *engine, struct holding *holding)
{
    if (!holding->block && !holding->image) {
        return;
    }
    struct disposal *disposal = disposal_create(engine);
    if (disposal) {
        disposal->holding = *holding;
        chore_run(&disposal->chore, dispose, chore_end);
    } else {
        destroy_holding(*holding);
    }
    *holding = (struct holding){0};
}

void supply_trim(struct engine *engine)
{
    struct disposal *disposal = disposal_create(engine);
    if (disposal) {
        pool_evict(&engine->pool, false, &disposal->slabs);
        chore_run(&disposal->chore, dispose, chore_end);
    }
}

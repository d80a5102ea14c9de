// A slab allocator over the device's blocks.
#include "server/resource/pool.h"

#include <stdlib.h>

#include "server/base/arithmetic.h"

// Drivers map memory in pages of this size, so smaller slabs would save nothing.
#define PAGE_BYTES (UINT64_C(2) << 20)

// The fewest slots in a shared slab: more would call the driver less often, and waste more.
enum {
    MIN_SLOTS = 4
};

_Static_assert((uint64_t)POOL_ALIGNMENT << (POOL_SMALL_CLASSES - 1) == PAGE_BYTES,
               "small classes end at a page");

struct slab {
    struct link link;
    struct gpu_block *block;
    enum gpu_place place;
    bool used_lately;
    uint64_t slot_size;
    uint32_t slot_count;
    uint32_t free_count;
    uint16_t free_slots[];
};

static int class_of(uint64_t size)
{
    if (size <= POOL_ALIGNMENT) {
        return 0;
    }
    if (size > PAGE_BYTES) {
        return POOL_SMALL_CLASSES + (int)((size - 1) / PAGE_BYTES % POOL_LARGE_CLASSES);
    }
    return 64 - __builtin_clzll((size - 1) / POOL_ALIGNMENT);
}

uint64_t pool_slot_size(uint64_t size)
{
    return size > PAGE_BYTES ? round_up(size, PAGE_BYTES)
                             : (uint64_t)POOL_ALIGNMENT << class_of(size);
}

static struct link *list_for(struct pool *pool, const struct slab *slab)
{
    return &pool->open[slab->place][class_of(slab->slot_size)];
}

static bool is_spare(const struct slab *slab)
{
    return slab->free_count == slab->slot_count;
}

static void keep_spare(struct pool *pool, struct slab *slab)
{
    slab->used_lately = true;
    list_append(list_for(pool, slab), &slab->link);
    pool->spare_count++;
}

void pool_init(struct pool *pool)
{
    *pool = (struct pool){0};
    for (int place = 0; place < GPU_PLACES; place++) {
        for (int i = 0; i < POOL_CLASSES; i++) {
            list_init(&pool->open[place][i]);
        }
    }
}

bool pool_take(struct pool *pool, enum gpu_place place, uint64_t size, struct slot *slot)
{
    uint64_t slot_size = pool_slot_size(size);
    list_for_each (struct slab, slab, &pool->open[place][class_of(size)], link) {
        if (slab->slot_size != slot_size) {
            continue;
        }
        pool->spare_count -= is_spare(slab);
        slab->used_lately = true;
        uint64_t offset = slab->free_slots[--slab->free_count] * slot_size;
        if (slab->free_count == 0) {
            list_remove(&slab->link);
        }
        *slot = (struct slot){slab, {slab->block, offset, round_up(size, POOL_ALIGNMENT)}};
        return true;
    }
    return false;
}

void pool_give(struct pool *pool, struct slot *slot)
{
    struct slab *slab = slot->slab;
    if (!slab) {
        *slot = (struct slot){0};
        return;
    }
    slab->free_slots[slab->free_count++] = (uint16_t)(slot->span.offset / slab->slot_size);
    if (is_spare(slab)) {
        keep_spare(pool, slab);
    } else if (slab->free_count == 1) {
        list_prepend(list_for(pool, slab), &slab->link);
    }
    *slot = (struct slot){0};
}

enum status slab_create(struct gpu *gpu, enum gpu_place place, uint64_t size, struct slab **result,
                        struct error *error)
{
    uint64_t slot_size = pool_slot_size(size);
    uint32_t count = size > PAGE_BYTES ? 1 : (uint32_t)larger(MIN_SLOTS, PAGE_BYTES / slot_size);
    struct slab *slab = malloc(sizeof *slab + count * sizeof *slab->free_slots);
    if (!slab) {
        return error_no_memory(error);
    }
    *slab = (struct slab){
        .place = place, .slot_size = slot_size, .slot_count = count, .free_count = count};
    list_init(&slab->link);
    for (uint32_t i = 0; i < count; i++) {
        slab->free_slots[i] = (uint16_t)(count - 1 - i);
    }
    if (gpu_block_create(gpu, place, count * slot_size, &slab->block, error)) {
        free(slab);
        return error->status;
    }
    *result = slab;
    return STATUS_OK;
}

void pool_add(struct pool *pool, struct slab *slab)
{
    pool->slab_count++;
    pool->size += slab->slot_count * slab->slot_size;
    keep_spare(pool, slab);
}

static void evict_from(struct pool *pool, struct link *open, bool all, struct link *evicted)
{
    list_for_each (struct slab, slab, open, link) {
        if (is_spare(slab) && (all || !slab->used_lately)) {
            list_append(evicted, &slab->link);
            pool->spare_count--;
            pool->slab_count--;
            pool->size -= slab->slot_count * slab->slot_size;
        }
        slab->used_lately = false;
    }
}

void pool_evict(struct pool *pool, bool all, struct link *evicted)
{
    for (int place = 0; place < GPU_PLACES; place++) {
        for (int i = 0; i < POOL_CLASSES; i++) {
            evict_from(pool, &pool->open[place][i], all, evicted);
        }
    }
}

void slab_destroy_all(struct link *evicted)
{
    list_for_each (struct slab, slab, evicted, link) {
        gpu_block_destroy(slab->block);
        free(slab);
    }
    list_init(evicted);
}

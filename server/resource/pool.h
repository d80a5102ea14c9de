// A slab allocator over the device's blocks. Taking and giving back never call the driver: slabs
// are made and destroyed apart from that, so that it can happen off the loop.
#pragma once

#include "server/base/list.h"
#include "server/gpu/gpu.h"

// Every slot starts at a multiple of this, which suits any binding on any device.
enum {
    POOL_ALIGNMENT = 256
};

// Slots of 256 bytes, 512, and so on up to 2 MiB; then larger ones, spread over lists by their
// size so that a search seldom passes a spare slab of another.
enum {
    POOL_SMALL_CLASSES = 14,
    POOL_LARGE_CLASSES = 64,
    POOL_CLASSES = POOL_SMALL_CLASSES + POOL_LARGE_CLASSES,
};

struct pool {
    struct link open[GPU_PLACES][POOL_CLASSES]; // slabs with a free slot, wholly free ones last
    size_t spare_count;                         // slabs with no slot taken
    size_t slab_count;
    uint64_t size; // of all its slabs
};

struct slot {
    struct slab *slab;
    struct gpu_span span; // its size is the one asked for, rounded up to POOL_ALIGNMENT
};

void pool_init(struct pool *pool);

// False if no slab has room.
bool pool_take(struct pool *pool, enum gpu_place place, uint64_t size, struct slot *slot);

// Accepts a slot of zeros, and leaves one.
void pool_give(struct pool *pool, struct slot *slot);

// The size of the slots that would serve a request.
uint64_t pool_slot_size(uint64_t size);

// Makes a slab that serves requests of `size`; slow.
enum status slab_create(struct gpu *gpu, enum gpu_place place, uint64_t size, struct slab **result,
                        struct error *error);
void pool_add(struct pool *pool, struct slab *slab);

// Moves spare slabs to a list: all of them, or those that were not used since the last call.
void pool_evict(struct pool *pool, bool all, struct link *evicted);
void slab_destroy_all(struct link *evicted); // slow

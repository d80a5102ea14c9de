// What buffers and textures have in common: memory that is charged to an account, a label, a name,
// and what the scheduler knows of their use.
#pragma once

#include "server/base/account.h"
#include "server/resource/allocator.h"
#include "server/resource/hazards.h"

struct resource {
    struct object object;
    struct device *device;
    bool is_texture;
    uint64_t size;               // in bytes, as a client reads and writes it
    struct dedicated *dedicated; // unless its memory is from the pool
    struct account *account;
    uint64_t charge;
    bool is_allocation_charged;

    bool on_host;       // the GPU reaches it over the bus
    bool needs_clear;   // it holds old bytes, until the first batch that uses it clears it
    bool conflict_free; // its ranges are never both written and used again
    struct hazard_state hazards;
    size_t bulk_uses; // by unfinished jobs on the bulk queue

    struct object *name;  // its entry in the catalog, which a buffer's counter shares
    bool lost;            // it is durable, and what it holds could not be saved
    bool is_half_written; // it is named, and the last job to write it was stopped
    bool is_counter;
    bool is_moving;   // to other memory, and no job that uses it may start meanwhile
    bool is_exported; // other programs can reach its memory

    // The client's own description of its elements.
    uint32_t stride;
    char *type;
    uint32_t axes;
    uint64_t shape[LIMIT_SHAPE_AXES];
};

// Allocates `size` zeroed bytes that start with a resource, with one reference. `destroy` ends by
// calling resource_free. NULL when out of memory.
void *resource_allocate(struct device *device, size_t size, void (*destroy)(struct object *object),
                        struct error *error);
void resource_free(struct resource *resource);

// No driver gives an allocation of its own less memory than this.
enum {
    RESOURCE_ALLOCATION_BYTES = 64 << 10
};

// What a new resource is charged.
uint64_t resource_footprint(const struct resource *resource);

// Whether an account has room for a resource of `size` bytes that takes an allocation of its own.
enum status resource_check_dedicated(const struct device *device, const struct account *account,
                                     uint64_t size, struct error *error);

// Sets the account that pays for the resource, and how much, in place of any before.
void resource_charge(struct resource *resource, struct account *account, uint64_t charge);

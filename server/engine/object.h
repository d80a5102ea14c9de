// What buffers, kernels and prepared jobs have in common, and the accounts that they are charged
// to.
#pragma once

#include <stdint.h>

#include "proto/error.h"

struct engine;

enum object_kind {
    OBJECT_BUFFER,
    OBJECT_KERNEL,
    OBJECT_RECIPE,
    OBJECT_NAME
};

// The first member of each. Ids, names, prepared jobs and unfinished jobs all hold references, so
// an object lives until the GPU is done with it.
struct object {
    enum object_kind kind;
    uint32_t references;
    struct engine *engine;
    void (*destroy)(struct object *object);
};

const char *object_kind_name(enum object_kind kind);

static inline void object_retain(struct object *object)
{
    object->references++;
}

// Accepts NULL.
static inline void object_release(struct object *object)
{
    if (object && --object->references == 0) {
        object->destroy(object);
    }
}

struct account {
    uint64_t used;
    uint64_t limit;
};

enum status account_check(const struct account *account, uint64_t size, struct error *error);

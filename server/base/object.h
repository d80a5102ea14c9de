// The reference count that resources, kernels, prepared jobs, names and accounts start with.
#pragma once

#include <stdint.h>

enum object_kind {
    OBJECT_INTERNAL, // one that no client can have an id for
    OBJECT_RESOURCE, // a buffer or a texture, which the protocol calls a buffer alike
    OBJECT_KERNEL,
    OBJECT_PREPARED,
};

// Ids, names, prepared jobs and unfinished jobs all hold references, so an object lives until the
// GPU is done with it.
struct object {
    enum object_kind kind;
    uint32_t references;
    void (*destroy)(struct object *object);
};

static inline const char *object_kind_name(enum object_kind kind)
{
    return (const char *[]){"object", "buffer", "kernel", "prepared job"}[kind];
}

// Both take anything that starts with a struct object, or NULL. object_retain returns its argument.
static inline void *object_retain(void *object)
{
    if (object) {
        ((struct object *)object)->references++;
    }
    return object;
}

static inline void object_release(void *object)
{
    if (object && --((struct object *)object)->references == 0) {
        ((struct object *)object)->destroy(object);
    }
}

// Clients' kernels, and the cache that lets equal requests share one.
#pragma once

#include "server/resource/instrumentation.h"

// The answer to `entries` is cached as a kernel too, one without a pipeline.
struct kernel {
    struct object object;
    struct link link;
    struct task_key key;  // a hash of all that it was compiled from
    uint64_t fingerprint; // identifies it to the quarantine
    bool suspected;       // the quarantine knows it
    uint64_t size;        // of what it keeps in memory, roughly
    struct program program;
    uint32_t *code;
    struct interface interface;
    struct instrumentation instrumentation;
    bool needs_precompiling; // see job/precompile.h
    bool warm;               // a CPU device has compiled it

    // The compiler's reply, which the interface points into.
    void *reply;
    msgpack_zone *zone;
    const msgpack_object *result;
};

// Makes a kernel from the message of a compiler's reply. Slow, and for any thread. The caller gets
// one reference, or NULL.
struct kernel *kernel_create(const struct device *device, const void *reply, size_t size,
                             struct error *error);

// Takes over the caller's reference.
void kernel_cache_add(struct device *device, struct kernel *kernel);
struct kernel *kernel_cache_find(struct device *device, const struct task_key *key);
void kernel_cache_free(struct device *device);

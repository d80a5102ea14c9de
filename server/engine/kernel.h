// Clients' kernels, and the cache that lets equal requests share one.
#pragma once

#include "server/engine/chore.h"
#include "server/engine/client.h"
#include "server/engine/interface.h"
#include "server/engine/program.h"

// The answer to `entries` is cached as a kernel too, one without a pipeline.
struct kernel {
    struct object object;
    struct link link;
    struct chore_key key; // a hash of all that it was compiled from
    uint64_t fingerprint; // see blame.h
    bool suspected;
    uint64_t size; // of what it keeps in memory, roughly
    struct program program;
    uint32_t *code;
    struct interface interface;
    bool warm;           // a CPU device has compiled it
    double ns_per_group; // when it last ran on the slow lane; 0 if that is not known

    // The compiler's reply, which the interface points into.
    void *reply;
    msgpack_zone *zone;
    const msgpack_object *result;
};

request_fn kernel_request;
request_fn kernel_entries_request;

// Makes a kernel from the message of a compiler's reply. Slow, and for any thread.
enum status kernel_create(struct engine *engine, const void *reply, size_t size,
                          struct kernel **result, struct error *error);

void kernel_cache(struct kernel *kernel, struct chore_key key, uint64_t fingerprint);
void kernel_free_cache(struct engine *engine);

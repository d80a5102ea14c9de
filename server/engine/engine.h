// The state of the engine, which belongs to its loop's thread.
#pragma once

#include "server/engine/lifecycle.h"
#include "server/engine/scheduler.h"
#include "server/gpu/pool.h"
#include "server/named/vault.h"
#include "server/net/connection.h"

struct engine {
    const struct engine_start *start;
    uv_loop_t loop;
    struct net net;
    struct entrance *entrance;
    struct monitor *monitor;
    bool stopping;

    struct gpu *gpu;
    const struct gpu_info *device;
    uint32_t loop_limit;
    bool polls;
    bool bundles;
    struct pool pool;
    struct scheduler scheduler;
    struct vault vault;

    struct link clients;
    struct link dismissed; // clients that are closed once they have been told why
    struct link owners;
    struct link chores;
    struct link woken_streams;
    struct link kernels;    // the cache, least recently wanted first
    struct link shaders;    // the built-ins' pipelines
    struct link spare_jobs; // finished ones, kept for their arrays
    size_t spare_job_count;

    uint64_t memory_limit; // for each client, and for each owner's named objects
    uint64_t memory_used;
    uint64_t client_count;
    uint64_t clients_ever;
    uint64_t compilers_running;
    uint64_t compilations;
    uint64_t bundled; // dispatches
};

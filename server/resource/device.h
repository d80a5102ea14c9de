// The device: the GPU with its limits, its memory, and the tasks that work on it off the loop.
// This is all of the daemon that resources, jobs and built-ins can see.
#pragma once

#include "server/base/task.h"
#include "server/base/when.h"
#include "server/resource/pool.h"

struct device {
    struct gpu *gpu;
    const struct gpu_info *info;
    uint32_t loop_limit; // after this many iterations the driver ends a thread's loops; 0 for never
    enum when loop_checks; // whether clients' kernels get them
    struct tasks tasks;
    struct pool pool;
    uint64_t memory_used;      // by buffers and textures
    uint64_t allocations;      // that are a resource's own
    uint64_t most_allocations; // the driver's limit, or the kernel's on mappings if that is lower
    // Rises when a resource gains a name or moves to other memory, which outdates expanded jobs.
    uint64_t resource_epoch;

    struct link kernels;          // the cache of clients' kernels, least recently used first
    struct link builtin_programs; // the built-ins' pipelines
    struct link spare_jobs;       // finished jobs, kept for their arrays
    size_t spare_job_count;
};

// Sets up all but the GPU itself.
void device_init(struct device *device, uv_loop_t *loop);

// Both block. `store` is the state folder, which keeps the driver's pipeline cache between runs.
enum status device_open(struct device *device, const struct gpu_desc *desc, int store,
                        struct error *error);
void device_close(struct device *device, int store);

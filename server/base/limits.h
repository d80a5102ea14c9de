// The settings that bound what clients may do. The table in daemon/settings.c explains each.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct limits {
    double job_timeout;
    double peer_timeout;
    uint64_t client_memory; // 0 for all of the device's
    uint64_t kernel_cache;
    uint32_t client_objects;
    uint32_t client_jobs;
    uint32_t owner_clients;
    bool qualified_names;
};

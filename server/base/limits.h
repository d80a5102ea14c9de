// The settings that bound what clients may do. The table in daemon/settings.c explains each.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "server/base/owner.h"

enum {
    LIMITS_MOST_WEIGHTS = 64,
    LIMITS_GREATEST_WEIGHT = 100
};

struct limits {
    double job_timeout;
    double peer_timeout;
    uint64_t client_memory; // 0 for all of the device's, until the engine has one
    uint64_t owner_memory;  // 0 for no limit, likewise
    uint64_t kernel_cache;
    uint32_t client_objects;
    uint32_t client_jobs;
    uint32_t owner_clients;
    bool qualified_names;
    struct weights {
        struct weight {
            char owner[OWNER_BYTES];
            uint32_t weight;
        } items[LIMITS_MOST_WEIGHTS];
        uint32_t count;
    } weights;
};

static inline uint32_t limits_weight(const struct limits *limits, const char *owner)
{
    for (uint32_t i = 0; i < limits->weights.count; i++) {
        if (strcmp(limits->weights.items[i].owner, owner) == 0) {
            return limits->weights.items[i].weight;
        }
    }
    return 1;
}

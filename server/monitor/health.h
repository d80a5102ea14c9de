// Finds out whether the GPU completes work, by giving it some.
#pragma once

#include "server/session/server.h"

// `failure` is NULL if the GPU is well.
typedef void health_fn(void *context, const char *failure);

struct health {
    struct server *server;
    struct waiter waiter;
    uv_timer_t patience;
    struct error error;
    uint32_t seed;
    bool probing;
    health_fn *judged;
    void *context;
};

void health_init(struct health *health, struct server *server, health_fn *judged, void *context);

// Leads to a verdict, at once or within a few seconds. Checks that overlap share one probe.
void health_check(struct health *health);

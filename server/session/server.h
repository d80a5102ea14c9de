// What all of an engine's sessions share. It belongs to the loop's thread.
#pragma once

#include "server/base/shared_state.h"
#include "server/named/catalog.h"
#include "server/net/connection.h"

struct tokens;

struct server {
    struct limits limits;
    struct shared_state *shared;
    uint64_t generation;
    int supervisor; // the control socket
    int store;      // the state folder
    bool stopping;

    struct device device;
    struct scheduler scheduler;
    struct catalog catalog;
    struct net net;
    struct tokens *tokens;

    struct link clients;
    struct link dismissed; // clients that are closed once they have been told why
    struct link woken_streams;

    uint64_t client_count;
    uint64_t clients_ever;
    uint64_t jobs_finished;
    uint64_t planned_runs; // that reused a plan
    uint64_t compilers_running;
    uint64_t compilations;
};

// Applies to all clients at once. What they hold already stays. The device must be open.
static inline void server_set_limits(struct server *server, const struct limits *limits)
{
    server->limits = *limits;
    server->limits.client_memory =
        limits->client_memory ? limits->client_memory : server->device.info->memory;
    server->limits.owner_memory = limits->owner_memory ? limits->owner_memory : UINT64_MAX;
    catalog_set_weights(&server->catalog);
}

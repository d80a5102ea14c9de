// The engine's process, from its start to its exit.
#pragma once

#include "server/base/shared_state.h"
#include "server/daemon/settings.h"

struct engine_start {
    const struct settings *settings;
    uint64_t generation;
    struct shared_state *shared;
    int supervisor;
    int store;
    int sockets[SETTINGS_MAX_ADDRESSES];
    size_t socket_count;
    int metrics; // a listening socket, or -1
};

// Returns the exit code: 0 only if it stopped in good order.
int engine_main(const struct engine_start *start);

// The engine's process, from its start to its exit.
#pragma once

#include "server/settings.h"

struct engine_start {
    const struct settings *settings;
    uint64_t generation;
    int supervisor;
    int store;
    int sockets[SETTINGS_MAX_ADDRESSES];
    size_t socket_count;
};

// Returns the exit code: 0 only if the whole daemon is to stop.
int engine_main(const struct engine_start *start);

// What an engine and its supervisor say to each other: single bytes but for one, on a
// sequenced-packet socket.
#pragma once

#include "server/base/limits.h"

enum control_message {
    CONTROL_LIMITS = 'S', // to the engine, as a control_limits
    CONTROL_PING = 'P',   // to the engine, which sends it back; the rest come from the engine
    CONTROL_READY = 'R',
    CONTROL_COMPILE = 'C',    // with the socket that the new compiler is to serve
    CONTROL_TERMINATED = 'T', // the engine got SIGTERM, so its exit will not be for idleness
    CONTROL_LEAVING = 'L',    // the engine is stopping, for either reason
};

struct control_limits {
    char message;
    struct limits limits;
};

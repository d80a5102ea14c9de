// The supervisor keeps an engine running, and starts compilers for it.
#pragma once

#include "server/settings.h"

// What an engine and its supervisor say: single bytes, on a sequenced-packet socket.
enum supervisor_message {
    SUPERVISOR_PING = 'P', // to the engine, which sends it back; the rest come from the engine
    SUPERVISOR_READY = 'R',
    SUPERVISOR_COMPILE = 'C',    // with the socket that the new compiler is to serve
    SUPERVISOR_TERMINATED = 'T', // it got SIGTERM, so its exit will not be for idleness
    SUPERVISOR_LEAVING = 'L',    // it is stopping, for either reason
};

// Returns when the daemon has stopped, or could not start.
enum status supervisor_run(const struct settings *settings, struct error *error);

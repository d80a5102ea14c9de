// The supervisor keeps an engine running, and starts compilers for it.
#pragma once

#include "server/settings.h"

// What an engine sends to its supervisor: single bytes, on a sequenced-packet socket.
enum supervisor_message {
    SUPERVISOR_READY = 'R',
    SUPERVISOR_COMPILE = 'C', // with the socket that the new compiler is to serve
};

// Returns when the daemon has stopped, or could not start.
enum status supervisor_run(const struct settings *settings, struct error *error);

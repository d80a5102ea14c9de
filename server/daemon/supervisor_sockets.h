// The supervisor's listening sockets: those that systemd hands over, and those of the settings.
#pragma once

#include "server/daemon/engine.h"
#include "server/net/listener.h"

// The ones that the daemon opened itself. Inherited sockets are their owner's to remove.
struct own_sockets {
    struct listener listeners[SETTINGS_MAX_ADDRESSES + 1];
    size_t count;
};

// Fills in the sockets of `start`, from its settings. Close them even after a failure.
enum status supervisor_open_sockets(struct own_sockets *own, struct engine_start *start,
                                    struct error *error);
void supervisor_close_sockets(struct own_sockets *own);

// Which daemon to connect to, and how.
#pragma once

#include <kiln/kiln.h>

#include "client/lib/base/interrupt.h"
#include "proto/address.h"
#include "proto/token.h"

// It is kept after connecting, so that kiln_reconnect reaches the same daemon.
struct endpoint {
    char address[ADDRESS_BYTES]; // empty until a daemon has been found
    bool is_users_own; // the address is this user's default, so the listener must be this user
    struct token token;
    uint32_t connect_timeout_ms;
    uint32_t read_timeout_ms; // 0 is for ever
    struct interrupt interrupt;
    bool may_start_daemon;
    void (*started)(void *user, const char *log_path); // takes the interrupt's `user`
    struct error error;                                // in the descriptor; connecting reports it
};

// `given` may be NULL.
void endpoint_init(struct endpoint *endpoint, const kiln_connect_desc *given);

// Finds the daemon, and connects to it.
#pragma once

#include <kiln/kiln.h>

#include "client/lib/interrupt.h"
#include "client/lib/link.h"
#include "proto/address.h"
#include "proto/token.h"

// All that it takes to reach a daemon, and later the same one again.
struct route {
    char address[ADDRESS_BYTES]; // empty until a daemon has been found
    bool is_users_own;           // found, not given, so the listener must be this user
    struct token token;
    uint32_t connect_timeout_ms;
    uint32_t read_timeout_ms; // 0 is for ever
    struct interrupt interrupt;
    struct error mistake; // in what the caller asked for
};

// `given` may be NULL.
void route_init(struct route *route, const kiln_connect_desc *given);

// Close the link even on failure.
enum status route_open(struct route *route, struct link *link, int64_t deadline,
                       struct error *error);

// Holds TCP connections until they have proved that they have a token.
#pragma once

#include <uv.h>

#include "proto/handshake.h"
#include "server/base/list.h"

struct handshakes;

struct handshakes_handler {
    // The token with this id, if it lets anybody in just now. Otherwise NULL, and `error` says why.
    const struct token *(*find)(struct handshakes *handshakes, uint64_t id, struct error *error);
    // Takes the socket and the channel. `find` has just given the token.
    void (*admit)(struct handshakes *handshakes, int socket, struct channel *channel,
                  const struct token *token, const char *origin);
};

struct handshakes {
    const struct handshakes_handler *handler;
    uint32_t timeout_ms;
    uint64_t *refusals;
    struct link pending; // oldest first
    size_t pending_count;
    uv_timer_t timer;
    uint64_t log_period_end_ms;
    unsigned log_lines; // in that period
};

// It adds 1 to `*refusals` for each connection that it turns away.
void handshakes_init(struct handshakes *handshakes, uv_loop_t *loop,
                     const struct handshakes_handler *handler, uint32_t timeout_ms,
                     uint64_t *refusals);

// Takes the socket.
void handshakes_take(struct handshakes *handshakes, int socket);

// Closes the connections that it holds.
void handshakes_clear(struct handshakes *handshakes);

// Holds TCP connections until they have proved that they have a token.
#pragma once

#include <uv.h>

#include "proto/handshake.h"
#include "server/list.h"

struct gate;

struct gate_handler {
    // The token with this id, if it lets anybody in just now. Otherwise NULL, and `error` says why.
    const struct token *(*find)(struct gate *gate, uint64_t id, struct error *error);
    // Takes the socket and the channel. `find` has just given the token.
    void (*admit)(struct gate *gate, int socket, struct channel *channel, const struct token *token,
                  const char *origin);
};

struct gate {
    const struct gate_handler *handler;
    uint32_t patience_ms;
    uint64_t *refusals;
    struct link callers; // oldest first
    size_t caller_count;
    uv_timer_t timer;
    uint64_t log_period_end_ms;
    unsigned log_lines; // in that period
};

// It adds 1 to `*refusals` for each connection that it turns away.
void gate_init(struct gate *gate, uv_loop_t *loop, const struct gate_handler *handler,
               uint32_t patience_ms, uint64_t *refusals);

// Takes the socket.
void gate_take(struct gate *gate, int socket);

// Closes the connections that it holds.
void gate_clear(struct gate *gate);

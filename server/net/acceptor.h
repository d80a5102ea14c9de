// Accepts connections from a listening socket, on the loop.
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <uv.h>

#include "proto/error.h"

// Takes the socket. `peer` is NULL on TCP.
typedef void acceptor_fn(void *context, int socket, const struct ucred *peer);

struct acceptor {
    uv_poll_t poll;
    uv_timer_t backoff;
    int socket;
    bool is_tcp;
    acceptor_fn *accepted;
    void *context;
};

enum status acceptor_start(struct acceptor *acceptor, uv_loop_t *loop, int socket,
                           acceptor_fn *accepted, void *context, struct error *error);
void acceptor_stop(struct acceptor *acceptor);

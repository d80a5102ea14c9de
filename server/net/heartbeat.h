// Sends a channel's heartbeats, and tells whether its peer is still there without reading from it.
#pragma once

#include <uv.h>

#include "proto/channel.h"

enum heartbeat_state {
    HEARTBEAT_ALIVE,  // and the channel may have a heartbeat left to send
    HEARTBEAT_SILENT, // there has been no sign for the whole timeout
    HEARTBEAT_BROKEN, // the socket has failed
};

struct heartbeat;

typedef void heartbeat_fn(struct heartbeat *heartbeat, enum heartbeat_state state);

struct heartbeat {
    uv_timer_t timer; // the owner's to stop and close
    struct channel *channel;
    int socket;
    heartbeat_fn *on_beat;
    uint32_t timeout_ms;
    uint64_t alive_ms; // when there was last a sign of life
    uint64_t arrived;
    uint64_t acknowledged;
};

// Calls `on_beat` after each beat.
void heartbeat_start(struct heartbeat *heartbeat, uv_loop_t *loop, struct channel *channel,
                     int socket, uint32_t timeout_ms, heartbeat_fn *on_beat);

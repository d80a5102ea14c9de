// Sends a channel's heartbeats, and tells whether its peer is still there without reading from it.
#pragma once

#include <uv.h>

#include "proto/channel.h"

enum pulse_state {
    PULSE_ALIVE,  // and the channel may have a heartbeat left to send
    PULSE_SILENT, // there has been no sign for the whole patience
    PULSE_BROKEN, // the socket has failed
};

struct pulse;

typedef void pulse_fn(struct pulse *pulse, enum pulse_state state);

struct pulse {
    uv_timer_t timer; // the owner's to stop and close
    struct channel *channel;
    int socket;
    pulse_fn *beaten;
    uint32_t patience_ms;
    uint64_t alive_ms; // when there was last a sign of life
    uint64_t arrived;
    uint64_t acknowledged;
};

// Calls `beaten` after each beat.
void pulse_start(struct pulse *pulse, uv_loop_t *loop, struct channel *channel, int socket,
                 uint32_t patience_ms, pulse_fn *beaten);

// Tells whether the peer of a channel is still there, without reading from its socket.
#pragma once

#include "proto/channel.h"

struct pulse {
    uint32_t patience_ms;
    uint64_t alive_ms; // when there was last a sign of life
    uint64_t arrived;
    uint64_t acknowledged;
};

// False once there has been no sign for the whole patience. Send a heartbeat after each call.
bool pulse_check(struct pulse *pulse, const struct channel *channel, int socket, uint64_t now_ms);

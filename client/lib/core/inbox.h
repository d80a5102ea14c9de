// Receives the daemon's frames, and hands each to the request that has its tag.
#pragma once

#include "client/lib/core/request.h"

struct inbox {
    struct request_table *requests;
    ARRAY(uint8_t) bytes; // received, and not yet taken
    msgpack_zone *zone;   // for the message being read
    bool closed;          // nothing more may be read

    // The bulk bytes of the frame being read.
    size_t bulk_left;
    uint8_t *bulk_target;      // or NULL, to skip them
    struct request *request;   // whose they are
    struct readback *readback; // and which of its reads
    ARRAY(uint8_t) scratch;    // the target of a read that has no memory of its own
};

// Takes all that has arrived, without blocking, and runs callbacks. Returns whether there was
// anything, if only a heartbeat. A failure ends the connection.
bool inbox_receive(struct inbox *inbox);

// Leaves it empty.
void inbox_free(struct inbox *inbox);

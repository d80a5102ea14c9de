// Frames that wait to be sent, in one buffer, so that one call sends them all.
#pragma once

#include "proto/writer.h"

struct attachment {
    uint64_t position; // in the stream, of the byte that the descriptor travels with
    int descriptor;
};

struct outbox {
    struct writer writer;
    uint64_t start; // the position in the stream of the writer's first byte
    size_t sent;    // of the writer's bytes
    ARRAY(struct attachment) descriptors;
};

size_t outbox_unsent(const struct outbox *outbox);

// Takes over a descriptor, to go with the writer's byte at `offset`. False when out of memory.
bool outbox_attach(struct outbox *outbox, size_t offset, int descriptor);

// Sends as much as the socket takes without blocking.
enum status outbox_send(struct outbox *outbox, int socket, struct error *error);

void outbox_free(struct outbox *outbox);

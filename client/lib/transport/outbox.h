// Frames that wait to be sent, in one buffer, so that one call sends them all.
#pragma once

#include "client/lib/transport/link.h"
#include "proto/writer.h"

// A position counts the bytes that have ever been in the writer.
struct attachment {
    uint64_t position; // of the byte that the descriptor travels with
    int descriptor;
};

// Bytes that are sent from the caller's own memory, which saves copying them.
struct borrowed {
    uint64_t position; // of the byte that they go before
    const uint8_t *data;
    size_t size;
};

struct outbox {
    struct writer writer;
    uint64_t start; // the position of the writer's first byte
    size_t sent;    // of the writer's bytes
    ARRAY(struct attachment) descriptors;
    ARRAY(struct borrowed) borrowed;
};

// Does not count borrowed bytes.
size_t outbox_unsent(const struct outbox *outbox);
bool outbox_is_empty(const struct outbox *outbox);

// Whether all before the position has been sent, with the borrowed bytes that end there.
bool outbox_has_sent(const struct outbox *outbox, uint64_t position);

// Takes over a descriptor, to go with the writer's byte at `offset`. False when out of memory.
bool outbox_attach(struct outbox *outbox, size_t offset, int descriptor);

// As writer_raw, but `data` must stay as it is until it is sent, or the connection has ended.
void outbox_borrow(struct outbox *outbox, const void *data, size_t size);

// Sends as much as the link takes without blocking.
enum status outbox_send(struct outbox *outbox, struct link *link, struct error *error);

// Leaves it empty.
void outbox_free(struct outbox *outbox);

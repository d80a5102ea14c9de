// What a connection has yet to send: its own bytes, with borrowed bulk data spliced in. Zero is an
// empty outbox.
#pragma once

#include "proto/channel.h"
#include "proto/writer.h"
#include "server/net/mailbox.h"

typedef void outbox_release_fn(void *context);

struct attachment {
    size_t position; // in the writer's bytes
    const uint8_t *data;
    size_t size;
    outbox_release_fn *release;
    void *context;
};

struct outbox {
    struct channel *channel; // that the bytes go through, if any
    struct mailbox *mailbox;
    struct ring_writer ring;
    struct writer writer;
    size_t sent;
    ARRAY(struct attachment) attachments;
    size_t attachments_sent;
};

void outbox_free(struct outbox *outbox);

// Appends `data` without copying it, unless it is small. `release` is called exactly once, when the
// data is no longer needed, which may be before this returns.
void outbox_attach(struct outbox *outbox, const void *data, size_t size, outbox_release_fn *release,
                   void *context);

// Sends what the socket takes in one call. False if the outbox or the socket has failed.
bool outbox_send(struct outbox *outbox, int socket);

bool outbox_is_empty(const struct outbox *outbox);

// The unsent bytes that are its own.
size_t outbox_backlog(const struct outbox *outbox);

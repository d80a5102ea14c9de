// Gathers a socket's bytes into frames. Zero is an empty inbox.
#pragma once

#include <sys/types.h>

#include "proto/array.h"
#include "proto/channel.h"
#include "proto/frame.h"
#include "server/net/mailbox.h"

struct frame {
    struct frame_header header;
    const uint8_t *message;
    int descriptor; // or -1, or SOCKET_DESCRIPTOR_LOST. The inbox closes it
};

enum inbox_state {
    INBOX_PARTIAL,   // it needs more bytes
    INBOX_UNPLACED,  // the frame has bulk bytes, and needs inbox_place_bulk
    INBOX_WHOLE,     // the frame is ready, until inbox_pop
    INBOX_MALFORMED, // the stream cannot go on
};

struct inbox {
    struct channel *channel; // that the bytes come through, if any
    struct ring_reader ring;
    struct mailbox_reader mailbox;
    ARRAY(uint8_t) bytes;
    size_t start; // of the current frame
    int descriptors[4];
    size_t descriptor_count;

    // By `time`, the socket's bytes before `end` had come. These are noted while nothing reads
    // them.
    struct arrival {
        uint64_t end;
        uint64_t time;
    } arrivals[8];
    size_t arrival_count;
    uint64_t arrived_at; // when the bytes of the last read had come, at the latest

    struct frame frame;
    bool has_header;
    bool placed;
    uint8_t *bulk;
    size_t bulk_received;
    size_t bulk_buffered; // the part of that which came by way of `bytes`
};

void inbox_free(struct inbox *inbox);

enum inbox_state inbox_examine(struct inbox *inbox, struct error *error);

// Says where the frame's bulk bytes go. NULL discards them.
void inbox_place_bulk(struct inbox *inbox, void *destination);

void inbox_pop(struct inbox *inbox);

// Reads once, while the frame is partial. Returns as recv does.
ssize_t inbox_receive(struct inbox *inbox, int socket);

// Opens its ring or mailbox, once it has nothing unread.
void inbox_open_ring(struct inbox *inbox);

// Notes the time of what waits to be read. The ring must be closed.
void inbox_note_arrivals(struct inbox *inbox, int socket);

// Whether inbox_receive has bytes that poll will not tell of.
static inline bool inbox_has_unread(const struct inbox *inbox)
{
    return inbox->channel ? channel_has_unread(inbox->channel)
                          : ring_has_unread(&inbox->ring) || mailbox_has_unread(&inbox->mailbox);
}

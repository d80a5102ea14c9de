// An encrypted stream of bytes over a non-blocking socket. handshake.h makes one.
//
// It travels as records: a size of two bytes, big-endian, then a Noise transport message. An empty
// message is a heartbeat. The two directions share nothing, so one thread may send while another
// receives.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "proto/noise.h"

enum {
    RECORD_HEADER_BYTES = 2,
    RECORD_PLAIN_BYTES = NOISE_MESSAGE_BYTES - NOISE_TAG_BYTES,
    // Larger buffers save system calls, but push records out of the cache before they are sent.
    CHANNEL_BUFFER_BYTES = 4 * (RECORD_HEADER_BYTES + NOISE_MESSAGE_BYTES),
};

static inline void record_set_size(uint8_t *record, size_t size)
{
    record[0] = (uint8_t)(size >> 8);
    record[1] = (uint8_t)size;
}

static inline size_t record_size(const uint8_t *record)
{
    return (size_t)record[0] << 8 | record[1];
}

struct channel_direction {
    struct noise_cipher cipher;
    uint8_t *bytes;
    size_t start; // of the records that are yet to be sent, or to be opened
    size_t end;
    uint64_t total; // bytes that have passed through the socket, heartbeats included
};

struct channel {
    uint32_t beat_ms; // how often the peer wants to hear from us, or 0
    struct channel_direction out;
    struct channel_direction in;
    const uint8_t *opened; // what is left of a record that was too large for its reader
    size_t opened_size;
};

// Ends the handshake. NULL when out of memory.
struct channel *channel_create(struct noise *noise, uint32_t beat_ms);

// Wipes the keys. Takes NULL too.
void channel_free(struct channel *channel);

// As sendmsg. The bytes that it reports are taken for good, but some may still be in the channel:
// while channel_has_unsent, wait until the socket is writable and call this or channel_flush.
ssize_t channel_send(struct channel *channel, int socket, const struct iovec *parts, size_t count);

// Sends what the socket takes of those bytes. False, with errno, if the socket has failed.
bool channel_flush(struct channel *channel, int socket);

// The same, but sends a heartbeat if there is nothing else.
bool channel_beat(struct channel *channel, int socket);

static inline bool channel_has_unsent(const struct channel *channel)
{
    return channel->out.start < channel->out.end;
}

// As recv, with one system call at most. It fails with EAGAIN if only heartbeats or part of a
// record came, which `in.total` shows, and with EBADMSG from the first forged record on. Records
// that fit are decrypted straight into `data`. With a size of 0 it only takes heartbeats, up to the
// first other record.
ssize_t channel_receive(struct channel *channel, int socket, void *data, size_t size);

// Whether channel_receive has more to do without the socket, which poll will not tell.
bool channel_has_unread(const struct channel *channel);

// Whether a record has decrypted. Until then the peer may be replaying another's handshake.
static inline bool channel_is_confirmed(const struct channel *channel)
{
    return channel->in.cipher.nonce > 0;
}

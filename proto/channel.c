// An encrypted stream of bytes over a non-blocking socket.
#include "proto/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    RECORD_OVERHEAD = RECORD_HEADER_BYTES + NOISE_TAG_BYTES,
    // Below this, copying a part next to its neighbours is cheaper than a record of its own.
    GATHER_BYTES = 4096,
};

struct channel *channel_create(struct noise *noise, uint32_t beat_ms)
{
    // The buffers are not cleared, so a quiet channel touches only their first pages.
    struct channel *channel = malloc(sizeof *channel + 2 * (size_t)CHANNEL_BUFFER_BYTES);
    if (channel) {
        uint8_t *buffers = (uint8_t *)(channel + 1);
        *channel = (struct channel){
            .beat_ms = beat_ms, .out.bytes = buffers, .in.bytes = buffers + CHANNEL_BUFFER_BYTES};
        noise_split(noise, &channel->out.cipher, &channel->in.cipher);
    }
    return channel;
}

void channel_free(struct channel *channel)
{
    if (channel) {
        explicit_bzero(channel, sizeof *channel);
        free(channel);
    }
}

// How many plain bytes the next record can hold.
static size_t record_room(const struct channel_direction *out)
{
    size_t space = CHANNEL_BUFFER_BYTES - out->end;
    return space > RECORD_OVERHEAD ? MIN(space - RECORD_OVERHEAD, RECORD_PLAIN_BYTES) : 0;
}

static void seal_record(struct channel_direction *out, const uint8_t *plain, size_t size)
{
    uint8_t *record = out->bytes + out->end;
    record_set_size(record, size + NOISE_TAG_BYTES);
    noise_seal(&out->cipher, plain, size, record + RECORD_HEADER_BYTES);
    out->end += size + RECORD_OVERHEAD;
}

// Seals the small parts at the start of `parts` as one record. Returns how many they were.
static size_t seal_small(struct channel_direction *out, const struct iovec *parts, size_t count,
                         size_t *taken)
{
    uint8_t *plain = out->bytes + out->end + RECORD_HEADER_BYTES;
    size_t room = record_room(out);
    size_t size = 0;
    size_t i = 0;
    for (; i < count && parts[i].iov_len < GATHER_BYTES && parts[i].iov_len <= room - size; i++) {
        if (parts[i].iov_len) {
            memcpy(plain + size, parts[i].iov_base, parts[i].iov_len);
            size += parts[i].iov_len;
        }
    }
    if (size) {
        seal_record(out, plain, size);
    }
    *taken += size;
    return i;
}

// Seals straight from the source. False if the buffer filled first.
static bool seal_large(struct channel_direction *out, struct iovec part, size_t *taken)
{
    for (size_t done = 0; done < part.iov_len;) {
        size_t size = MIN(part.iov_len - done, record_room(out));
        if (size == 0) {
            return false;
        }
        seal_record(out, (const uint8_t *)part.iov_base + done, size);
        done += size;
        *taken += size;
    }
    return true;
}

ssize_t channel_send(struct channel *channel, int socket, const struct iovec *parts, size_t count)
{
    if (!channel_flush(channel, socket)) {
        return -1;
    }
    if (channel_has_unsent(channel)) {
        errno = EAGAIN;
        return -1;
    }
    size_t taken = 0;
    for (size_t i = 0; i < count && record_room(&channel->out);) {
        size_t gathered = seal_small(&channel->out, parts + i, count - i, &taken);
        if (gathered) {
            i += gathered;
        } else if (!seal_large(&channel->out, parts[i++], &taken)) {
            break;
        }
    }
    return channel_flush(channel, socket) ? (ssize_t)taken : -1;
}

bool channel_flush(struct channel *channel, int socket)
{
    struct channel_direction *out = &channel->out;
    if (!channel_has_unsent(channel)) {
        return true;
    }
    ssize_t sent = TEMP_FAILURE_RETRY(
        send(socket, out->bytes + out->start, out->end - out->start, MSG_NOSIGNAL | MSG_DONTWAIT));
    if (sent < 0) {
        return errno == EAGAIN;
    }
    out->total += (size_t)sent;
    out->start += (size_t)sent;
    if (out->start == out->end) {
        out->start = 0;
        out->end = 0;
    }
    return true;
}

bool channel_beat(struct channel *channel, int socket)
{
    if (!channel_has_unsent(channel)) {
        seal_record(&channel->out, (const uint8_t *)"", 0);
    }
    return channel_flush(channel, socket);
}

static bool has_record(const struct channel_direction *in)
{
    size_t size = in->end - in->start;
    return size >= RECORD_HEADER_BYTES &&
           size - RECORD_HEADER_BYTES >= record_size(in->bytes + in->start);
}

bool channel_has_unread(const struct channel *channel)
{
    return channel->opened_size || has_record(&channel->in);
}

// Reads from the socket, when at most part of a record is left.
static ssize_t fill(struct channel_direction *in, int socket)
{
    if (in->start) {
        in->end -= in->start;
        memmove(in->bytes, in->bytes + in->start, in->end);
        in->start = 0;
    }
    ssize_t received = TEMP_FAILURE_RETRY(
        recv(socket, in->bytes + in->end, CHANNEL_BUFFER_BYTES - in->end, MSG_DONTWAIT));
    if (received > 0) {
        in->end += (size_t)received;
        in->total += (size_t)received;
    }
    return received;
}

// Decrypts the next record into `data` if it fits, or else where it lies. Returns how many bytes
// went to `data`, or -1. A forged record stays, and is made too short to pass at another try.
static ssize_t open_record(struct channel *channel, uint8_t *data, size_t room)
{
    uint8_t *record = channel->in.bytes + channel->in.start;
    if (record_size(record) < NOISE_TAG_BYTES) {
        return -1;
    }
    uint8_t *sealed = record + RECORD_HEADER_BYTES;
    size_t size = record_size(record) - NOISE_TAG_BYTES;
    bool fits = size <= room;
    if (!noise_open(&channel->in.cipher, sealed, size, fits ? data : sealed)) {
        record_set_size(record, 0);
        return -1;
    }
    channel->in.start += size + RECORD_OVERHEAD;
    channel->opened = sealed;
    channel->opened_size = fits ? 0 : size;
    return fits ? (ssize_t)size : 0;
}

static ssize_t take_opened(struct channel *channel, uint8_t *data, size_t room)
{
    size_t size = MIN(channel->opened_size, room);
    memcpy(data, channel->opened, size);
    channel->opened += size;
    channel->opened_size -= size;
    return (ssize_t)size;
}

ssize_t channel_receive(struct channel *channel, int socket, void *data, size_t size)
{
    if (!channel_has_unread(channel)) {
        ssize_t received = fill(&channel->in, socket);
        if (received <= 0) {
            return received;
        }
    }
    uint8_t nowhere;
    uint8_t *target = size ? data : &nowhere;
    size_t given = 0;
    ssize_t step = 0;
    while (step >= 0 && (channel->opened_size ? given < size : has_record(&channel->in))) {
        step = channel->opened_size ? take_opened(channel, target + given, size - given)
                                    : open_record(channel, target + given, size - given);
        given += step > 0 ? (size_t)step : 0;
    }
    if (given == 0) {
        errno = step < 0 ? EBADMSG : EAGAIN;
        return -1;
    }
    return (ssize_t)given;
}

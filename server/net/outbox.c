// What a connection has yet to send.
#include "server/net/outbox.h"

#include <errno.h>
#include <stdlib.h>

#include "server/base/arithmetic.h"
#include "server/net/turn.h"

enum {
    COPY_BYTES = 1024,     // up to this, a copy is cheaper than keeping track of the data
    KEEP_BYTES = 64 << 10, // an emptied buffer larger than this goes back to the system
    MAX_PARTS = 128,
};

void outbox_free(struct outbox *outbox)
{
    for (size_t i = outbox->attachments_sent; i < outbox->attachments.count; i++) {
        outbox->attachments.items[i].release(outbox->attachments.items[i].context);
    }
    free(outbox->attachments.items);
    writer_free(&outbox->writer);
    *outbox = (struct outbox){0};
}

void outbox_attach(struct outbox *outbox, const void *data, size_t size, outbox_release_fn *release,
                   void *context)
{
    struct attachment *attachment = size > COPY_BYTES ? array_push(&outbox->attachments) : NULL;
    if (attachment) {
        *attachment = (struct attachment){outbox->writer.bytes.count, data, size, release, context};
    } else {
        writer_raw(&outbox->writer, data, size);
        release(context);
    }
}

// Where the run of own bytes ends that comes before the given attachment.
static size_t run_end(const struct outbox *outbox, size_t attachment)
{
    return attachment < outbox->attachments.count ? outbox->attachments.items[attachment].position
                                                  : outbox->writer.bytes.count;
}

static size_t gather(const struct outbox *outbox, struct iovec parts[MAX_PARTS])
{
    size_t count = 0;
    size_t position = outbox->sent;
    size_t room = TURN_BULK_BYTES;
    for (size_t i = outbox->attachments_sent; room && count + 2 <= MAX_PARTS; i++) {
        size_t end = run_end(outbox, i);
        parts[count++] = (struct iovec){outbox->writer.bytes.items + position, end - position};
        position = end;
        if (i == outbox->attachments.count) {
            break;
        }
        const struct attachment *attachment = &outbox->attachments.items[i];
        size_t size = smaller(attachment->size, room);
        parts[count++] = (struct iovec){(void *)attachment->data, size};
        room -= size;
    }
    return count;
}

static void advance(struct outbox *outbox, size_t size)
{
    while (size) {
        size_t own = smaller(size, run_end(outbox, outbox->attachments_sent) - outbox->sent);
        outbox->sent += own;
        size -= own;
        if (size) {
            struct attachment *attachment = &outbox->attachments.items[outbox->attachments_sent];
            size_t borrowed = smaller(size, attachment->size);
            attachment->data += borrowed;
            attachment->size -= borrowed;
            size -= borrowed;
            if (attachment->size == 0) {
                outbox->attachments_sent++;
                attachment->release(attachment->context);
            }
        }
    }
}

static bool has_bytes(const struct outbox *outbox)
{
    return outbox_backlog(outbox) || outbox->attachments_sent < outbox->attachments.count;
}

// Drops what has been sent, once that is at least half, so that the moves stay linear in all.
static void compact(struct outbox *outbox)
{
    size_t backlog = outbox_backlog(outbox);
    if (outbox->sent < backlog) {
        return;
    }
    memmove(outbox->writer.bytes.items, outbox->writer.bytes.items + outbox->sent, backlog);
    outbox->writer.bytes.count = backlog;
    outbox->attachments.count -= outbox->attachments_sent;
    for (size_t i = 0; i < outbox->attachments.count; i++) {
        outbox->attachments.items[i] = outbox->attachments.items[i + outbox->attachments_sent];
        outbox->attachments.items[i].position -= outbox->sent;
    }
    outbox->sent = 0;
    outbox->attachments_sent = 0;
    if (!has_bytes(outbox) && outbox->writer.bytes.capacity > KEEP_BYTES) {
        const struct outbox empty = {outbox->channel, outbox->mailbox, outbox->ring};
        outbox_free(outbox);
        *outbox = empty;
    }
}

static ssize_t send_locally(struct outbox *outbox, int socket, const struct iovec *parts,
                            size_t count)
{
    size_t put =
        outbox->mailbox ? mailbox_put(outbox->mailbox, outbox->ring.sent, parts, count) : 0;
    return put ? (ssize_t)put : ring_send(&outbox->ring, socket, parts, count, -1);
}

bool outbox_send(struct outbox *outbox, int socket)
{
    if (outbox->writer.failed) {
        return false;
    }
    if (!has_bytes(outbox)) {
        return !outbox->channel || channel_flush(outbox->channel, socket);
    }
    struct iovec parts[MAX_PARTS];
    size_t count = gather(outbox, parts);
    ssize_t sent = outbox->channel ? channel_send(outbox->channel, socket, parts, count)
                                   : send_locally(outbox, socket, parts, count);
    if (sent < 0) {
        return errno == EAGAIN;
    }
    advance(outbox, (size_t)sent);
    compact(outbox);
    return true;
}

bool outbox_is_empty(const struct outbox *outbox)
{
    return !has_bytes(outbox) && !(outbox->channel && channel_has_unsent(outbox->channel));
}

size_t outbox_backlog(const struct outbox *outbox)
{
    return outbox->writer.bytes.count - outbox->sent;
}

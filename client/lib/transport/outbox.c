// Frames that wait to be sent.
#include "client/lib/transport/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// An empty buffer up to this size is kept, which trades memory for page faults in the next burst.
enum {
    KEPT_BYTES = 64 << 20
};

size_t outbox_unsent(const struct outbox *outbox)
{
    return outbox->writer.bytes.count - outbox->sent;
}

bool outbox_is_empty(const struct outbox *outbox)
{
    return !outbox_unsent(outbox) && !outbox->borrowed.count;
}

bool outbox_has_sent(const struct outbox *outbox, uint64_t position)
{
    return position <= outbox->start + outbox->sent &&
           (!outbox->borrowed.count || position < outbox->borrowed.items[0].position);
}

void outbox_borrow(struct outbox *outbox, const void *data, size_t size)
{
    struct borrowed *borrowed = array_push(&outbox->borrowed);
    if (borrowed) {
        *borrowed = (struct borrowed){outbox->start + outbox->writer.bytes.count, data, size};
    } else {
        outbox->writer.failed = true;
    }
}

bool outbox_attach(struct outbox *outbox, size_t offset, int descriptor)
{
    struct attachment *attachment = array_push(&outbox->descriptors);
    if (attachment) {
        *attachment = (struct attachment){outbox->start + offset, descriptor};
    }
    return attachment != NULL;
}

static ssize_t send_borrowed(struct outbox *outbox, struct link *link)
{
    struct borrowed *borrowed = outbox->borrowed.items;
    ssize_t size = link_send(link, (struct iovec){(void *)borrowed->data, borrowed->size}, -1);
    if (size > 0) {
        borrowed->data += size;
        borrowed->size -= (size_t)size;
    }
    if (!borrowed->size) {
        memmove(borrowed, borrowed + 1, --outbox->borrowed.count * sizeof *borrowed);
    }
    return size;
}

// A descriptor travels with the first byte of a call, so each call stops short of the next one's.
static ssize_t send_once(struct outbox *outbox, struct link *link)
{
    struct attachment *attachments = outbox->descriptors.items;
    uint64_t position = outbox->start + outbox->sent;
    uint64_t next_borrowed =
        outbox->borrowed.count ? outbox->borrowed.items[0].position : UINT64_MAX;
    if (next_borrowed == position) {
        return send_borrowed(outbox, link);
    }
    size_t carried = outbox->descriptors.count && attachments[0].position == position;
    struct iovec part = {outbox->writer.bytes.items + outbox->sent, outbox_unsent(outbox)};
    if (outbox->descriptors.count > carried) {
        part.iov_len = attachments[carried].position - position;
    }
    part.iov_len = MIN(part.iov_len, next_borrowed - position);
    ssize_t size = link_send(link, part, carried ? attachments[0].descriptor : -1);
    outbox->sent += size > 0 ? (size_t)size : 0;
    if (size > 0 && carried) {
        close(attachments[0].descriptor);
        memmove(attachments, attachments + 1, --outbox->descriptors.count * sizeof *attachments);
    }
    return size;
}

// The buffer is compacted only once half is sent, so no more bytes are moved than are sent.
static void drop_sent(struct outbox *outbox)
{
    size_t unsent = outbox_unsent(outbox);
    if (!outbox->sent || outbox->sent < unsent) {
        return;
    }
    memmove(outbox->writer.bytes.items, outbox->writer.bytes.items + outbox->sent, unsent);
    outbox->writer.bytes.count = unsent;
    outbox->start += outbox->sent;
    outbox->sent = 0;
    if (!unsent && outbox->writer.bytes.capacity > KEPT_BYTES) {
        writer_free(&outbox->writer);
    }
}

enum status outbox_send(struct outbox *outbox, struct link *link, struct error *error)
{
    bool works = link_flush(link);
    while (works && !outbox_is_empty(outbox)) {
        works = send_once(outbox, link) >= 0;
    }
    if (!works && errno != EAGAIN) {
        return error_errno(error, STATUS_UNREACHABLE, "cannot send to the daemon");
    }
    drop_sent(outbox);
    return STATUS_OK;
}

void outbox_free(struct outbox *outbox)
{
    for (size_t i = 0; i < outbox->descriptors.count; i++) {
        close(outbox->descriptors.items[i].descriptor);
    }
    free(outbox->descriptors.items);
    free(outbox->borrowed.items);
    writer_free(&outbox->writer);
    *outbox = (struct outbox){0};
}

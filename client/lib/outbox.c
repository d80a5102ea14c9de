// Frames that wait to be sent.
#include "client/lib/outbox.h"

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
    return !outbox_unsent(outbox) && !outbox->loans.count;
}

bool outbox_has_sent(const struct outbox *outbox, uint64_t position)
{
    return position <= outbox->start + outbox->sent &&
           (!outbox->loans.count || position < outbox->loans.items[0].position);
}

void outbox_lend(struct outbox *outbox, const void *data, size_t size)
{
    struct loan *loan = array_push(&outbox->loans);
    if (loan) {
        *loan = (struct loan){outbox->start + outbox->writer.bytes.count, data, size};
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

static ssize_t send_loan(struct outbox *outbox, struct link *link)
{
    struct loan *loans = outbox->loans.items;
    ssize_t size = link_send(link, (struct iovec){(void *)loans->data, loans->size}, -1);
    if (size > 0) {
        loans->data += size;
        loans->size -= (size_t)size;
    }
    if (!loans->size) {
        memmove(loans, loans + 1, --outbox->loans.count * sizeof *loans);
    }
    return size;
}

// A descriptor travels with the first byte of a call, so each call stops short of the next one's.
static ssize_t send_once(struct outbox *outbox, struct link *link)
{
    struct attachment *attachments = outbox->descriptors.items;
    uint64_t position = outbox->start + outbox->sent;
    uint64_t next_loan = outbox->loans.count ? outbox->loans.items[0].position : UINT64_MAX;
    if (next_loan == position) {
        return send_loan(outbox, link);
    }
    size_t carried = outbox->descriptors.count && attachments[0].position == position;
    struct iovec part = {outbox->writer.bytes.items + outbox->sent, outbox_unsent(outbox)};
    if (outbox->descriptors.count > carried) {
        part.iov_len = attachments[carried].position - position;
    }
    part.iov_len = MIN(part.iov_len, next_loan - position);
    ssize_t size = link_send(link, part, carried ? attachments[0].descriptor : -1);
    outbox->sent += size > 0 ? (size_t)size : 0;
    if (size > 0 && carried) {
        close(attachments[0].descriptor);
        memmove(attachments, attachments + 1, --outbox->descriptors.count * sizeof *attachments);
    }
    return size;
}

// Waiting until half is sent means that no more bytes are moved than are sent.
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
    free(outbox->loans.items);
    writer_free(&outbox->writer);
    *outbox = (struct outbox){0};
}

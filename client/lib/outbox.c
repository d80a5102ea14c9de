// Frames that wait to be sent.
#include "client/lib/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/socket.h"

// An empty buffer up to this size is kept, which trades memory for page faults in the next burst.
enum {
    KEPT_BYTES = 64 << 20
};

size_t outbox_unsent(const struct outbox *outbox)
{
    return outbox->writer.bytes.count - outbox->sent;
}

bool outbox_attach(struct outbox *outbox, size_t offset, int descriptor)
{
    struct attachment *attachment = array_push(&outbox->descriptors);
    if (attachment) {
        *attachment = (struct attachment){outbox->start + offset, descriptor};
    }
    return attachment != NULL;
}

// A descriptor travels with the first byte of a call, so each call stops short of the next one's.
static ssize_t send_once(struct outbox *outbox, int socket)
{
    struct attachment *attachments = outbox->descriptors.items;
    uint64_t position = outbox->start + outbox->sent;
    size_t carried = outbox->descriptors.count && attachments[0].position == position;
    struct iovec part = {outbox->writer.bytes.items + outbox->sent, outbox_unsent(outbox)};
    if (outbox->descriptors.count > carried) {
        part.iov_len = attachments[carried].position - position;
    }
    ssize_t size = socket_send(socket, &part, 1, carried ? attachments[0].descriptor : -1);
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

enum status outbox_send(struct outbox *outbox, int socket, struct error *error)
{
    while (outbox_unsent(outbox)) {
        ssize_t size = send_once(outbox, socket);
        if (size < 0 && errno == EAGAIN) {
            break;
        }
        if (size < 0) {
            return error_errno(error, STATUS_UNREACHABLE, "cannot send to the daemon");
        }
        outbox->sent += (size_t)size;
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
    writer_free(&outbox->writer);
}

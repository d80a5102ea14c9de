// Gets a buffer's memory from the daemon as a descriptor: to map it, or for another API to import.
//
// Replies carry no descriptors. The request brings one end of a socket pair, and the daemon sends
// the descriptor through that before it replies.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/core/reply.h"
#include "client/lib/resource/buffer.h"
#include "proto/memfd.h"
#include "proto/socket.h"

struct answer {
    kiln_export about;
    bool is_writable;
};

static void parse_uuid(struct value value, uint8_t uuid[KILN_UUID_BYTES], struct error *error)
{
    struct text bytes = value_text_or(value, "", error);
    if (bytes.size == KILN_UUID_BYTES) {
        memcpy(uuid, bytes.data, bytes.size);
    }
}

static enum status parse_answer(void *subject, const msgpack_object *result, struct error *error)
{
    struct answer *answer = subject;
    answer->is_writable = value_flag(message_field(result, "writable"), error);
    answer->about.size = value_uint(message_field(result, "size"), INT64_MAX, error);
    answer->about.memory_type = (uint32_t)reply_number(result, "memory_type", UINT32_MAX, error);
    parse_uuid(message_field(result, "device_uuid"), answer->about.device_uuid, error);
    parse_uuid(message_field(result, "driver_uuid"), answer->about.driver_uuid, error);
    return error->status;
}

static enum status check_local(const kiln_buffer *buffer, struct error *error)
{
    kiln_client *client = buffer->object.client;
    if (wait_may_block(client, error) || object_check(&buffer->object, error)) {
        return error->status;
    }
    if (client->connection.link.tunnel) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "memory cannot be handed over TCP: read the buffer instead");
    }
    if (buffer->object.parent) {
        return error_set(error, STATUS_INVALID,
                         "a counter or a mip level has no memory of its own");
    }
    return STATUS_OK;
}

// Returns the descriptor, or -1.
static int ask(kiln_buffer *buffer, bool wants_mapping, struct answer *answer, struct error *error)
{
    kiln_client *client = buffer->object.client;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
        error_errno(error, STATUS_SYSTEM, "cannot make a socket pair");
        return -1;
    }
    struct request *request = call_begin(client, FRAME_EXPORT, error);
    if (request) {
        writer_map(request->writer, 2);
        writer_field_uint(request->writer, "id", buffer->object.id);
        writer_field_bool(request->writer, "map", wants_mapping);
        request->descriptor = pair[1];
        request->parse = parse_answer;
        request->subject = answer;
        call_finish(client, request, error);
    } else {
        close(pair[1]);
    }
    int descriptor = -1;
    if (!error->status &&
        (socket_receive(pair[0], &(char){0}, 1, &descriptor) < 0 || descriptor < 0)) {
        error_set(error, STATUS_SYSTEM,
                  "the daemon's descriptor did not arrive; are too many open?");
    }
    close(pair[0]);
    return descriptor;
}

static enum status map(kiln_buffer *buffer, struct error *error)
{
    struct answer answer = {0};
    int memfd = ask(buffer, true, &answer, error);
    if (memfd < 0) {
        return error->status;
    }
    size_t size = buffer->desc.size ? buffer->desc.size : 1;
    if (!memfd_check(memfd, size, error)) {
        int protection = answer.is_writable ? PROT_READ | PROT_WRITE : PROT_READ;
        void *data = mmap(NULL, size, protection, MAP_SHARED, memfd, 0);
        if (data == MAP_FAILED) {
            error_errno(error, STATUS_NO_MEMORY, "cannot map %zu bytes", size);
        } else {
            buffer->data = data;
            buffer->mapped_size = size;
            buffer->is_read_only = !answer.is_writable;
        }
    }
    close(memfd);
    return error->status;
}

kiln_status kiln_buffer_map(kiln_buffer *buffer, void **data, bool *writable)
{
    *data = NULL;
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = buffer->object.client;
    object_retain(&buffer->object); // a callback may destroy it meanwhile
    if (!check_local(buffer, &error) && (buffer->data || !map(buffer, &error))) {
        *data = buffer->data;
    }
    if (writable) {
        *writable = *data && !buffer->is_read_only;
    }
    object_release(&buffer->object);
    return client_report(client, &error);
}

kiln_status kiln_buffer_export(kiln_buffer *buffer, int *descriptor, const kiln_export **about)
{
    *descriptor = -1;
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    struct answer answer = {0};
    kiln_client *client = buffer->object.client;
    object_retain(&buffer->object);
    // The daemon cannot tell a mirrored buffer from a plain one.
    if (buffer->desc.shared) {
        error_set(&error, STATUS_INVALID, "a shared buffer is mapped, not exported");
    } else if (!check_local(buffer, &error)) {
        *descriptor = ask(buffer, false, &answer, &error);
    }
    if (!error.status) {
        buffer->export = answer.about;
        *about = &buffer->export;
    }
    object_release(&buffer->object);
    return client_report(client, &error);
}

// The compiler process: it sandboxes itself, reads one request, and replies.
#include "server/compile/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/socket.h"
#include "server/compile/pipeline.h"
#include "server/compile/sandbox.h"

static enum status receive_all(int socket, uint8_t *data, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t received = TEMP_FAILURE_RETRY(recv(socket, data + done, size - done, 0));
        if (received <= 0) {
            return error_set(error, STATUS_MALFORMED, "the compiler's request is cut short");
        }
        done += (size_t)received;
    }
    return STATUS_OK;
}

static enum status receive_request(int socket, msgpack_zone *zone, struct frame_header *header,
                                   msgpack_object *message, struct error *error)
{
    uint8_t opening[FRAME_HEADER_BYTES];
    if (receive_all(socket, opening, sizeof opening, error) ||
        frame_decode(opening, header, error)) {
        return error->status;
    }
    uint8_t *bytes = zone ? msgpack_zone_malloc(zone, header->message_size) : NULL;
    if (!bytes) {
        return error_no_memory(error);
    }
    if (receive_all(socket, bytes, header->message_size, error)) {
        return error->status;
    }
    return message_unpack(bytes, header->message_size, zone, message, error);
}

static bool send_all(int socket, const struct writer *writer)
{
    for (size_t done = 0; done < writer->bytes.count;) {
        struct iovec rest = {writer->bytes.items + done, writer->bytes.count - done};
        ssize_t sent = socket_send(socket, &rest, 1, -1);
        if (sent < 0) {
            return false;
        }
        done += (size_t)sent;
    }
    return true;
}

_Noreturn void compiler_main(int socket)
{
    struct error error = {0};
    struct frame_header header = {0};
    msgpack_object message;
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    struct writer reply = {0};

    fcntl(socket, F_SETFL, 0); // block, since this process serves one request
    // For a shader with no #version, glslang prints all its built-in declarations to stdout.
    close(STDOUT_FILENO);
    close(STDIN_FILENO);
    size_t start = writer_begin_frame(&reply);
    if (sandbox_limit_resources(COMPILER_SECONDS, &error) || sandbox_enter(socket, &error) ||
        receive_request(socket, zone, &header, &message, &error)) {
        pipeline_write_error(&error, &reply);
    } else {
        pipeline_run(header.type, &message, &reply);
    }
    writer_end_frame(&reply, start, (struct frame_header){.type = FRAME_DONE, .tag = header.tag});
    // Handlers for the exit, a leak check among them, could not work in the sandbox.
    _exit(!reply.failed && send_all(socket, &reply) ? EXIT_SUCCESS : EXIT_FAILURE);
}

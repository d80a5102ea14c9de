// The compiler process: it sandboxes itself, reads one request, and replies.
#include "server/compile/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/socket.h"
#include "server/compile/hlsl/slang.h"
#include "server/compile/pipeline.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif

static const struct {
    int resource;
    rlim_t most;
} limits[] = {
    {RLIMIT_CPU, COMPILER_SECONDS},
    {RLIMIT_CORE, 0},
// The sanitizers reserve terabytes of addresses, and look for leaks with a task that opens files.
#ifndef __SANITIZE_ADDRESS__
    {RLIMIT_AS, (rlim_t)2 << 30},
    {RLIMIT_NPROC, 0},
#endif
};

static enum status confine(struct error *error)
{
    // Undo the supervisor's signal mask and handlers, so that the alarm ends this process.
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(COMPILER_SECONDS);

    // For a shader with no #version, glslang prints all its built-in declarations to stdout.
    close(STDOUT_FILENO);

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit old;
        if (getrlimit(limits[i].resource, &old) != 0) {
            return error_errno(error, STATUS_SYSTEM, "the compiler cannot read its limits");
        }
        rlim_t most = old.rlim_cur < limits[i].most ? old.rlim_cur : limits[i].most;
        if (setrlimit(limits[i].resource, &(struct rlimit){most, most}) != 0) {
            return error_errno(error, STATUS_SYSTEM, "the compiler cannot limit itself");
        }
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0) {
        return error_errno(error, STATUS_SYSTEM, "the compiler cannot give up its rights");
    }
    return STATUS_OK;
}

// Loads Slang if the request needs it, and then takes away the right to open any file.
static enum status forbid_opening_files(enum frame_type type, const msgpack_object *message,
                                        struct error *error)
{
    const msgpack_object *request = message_item(message, 0, "request").object;
    struct text language =
        value_text_or(message_field(request, "language"), "", &(struct error){0});
    if (type != FRAME_ENTRIES && text_is(language, "hlsl") && slang_load(error)) {
        return error->status;
    }
#ifndef __SANITIZE_ADDRESS__
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) != 0) {
        return error_errno(error, STATUS_SYSTEM, "the compiler cannot limit itself");
    }
#endif
    return STATUS_OK;
}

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

int compiler_main(int socket)
{
    struct error error = {0};
    struct frame_header header = {0};
    msgpack_object message;
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    struct writer reply = {0};

    fcntl(socket, F_SETFL, 0); // block, since this process serves one request
    size_t start = writer_begin_frame(&reply);
    if (confine(&error) || receive_request(socket, zone, &header, &message, &error) ||
        forbid_opening_files(header.type, &message, &error)) {
        pipeline_write_error(&error, &reply);
    } else {
        pipeline_run(header.type, &message, &reply);
    }
    writer_end_frame(&reply, start, (struct frame_header){.type = FRAME_DONE, .tag = header.tag});
    bool answered = !reply.failed && send_all(socket, &reply);

    writer_free(&reply);
    msgpack_zone_free(zone);
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

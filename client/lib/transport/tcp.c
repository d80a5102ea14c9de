// Connects to a daemon over TCP, and opens the secure channel, all before one deadline.
#include "client/lib/transport/tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/base/clock.h"
#include "proto/address.h"
#include "proto/handshake.h"

static bool connect_socket(int peer, const struct addrinfo *target, struct interrupt *interrupt,
                           int64_t deadline)
{
    if (connect(peer, target->ai_addr, target->ai_addrlen) == 0) {
        return true;
    }
    int failure = 0;
    if (errno != EINPROGRESS || !interrupt_await(interrupt, peer, POLLOUT, deadline) ||
        getsockopt(peer, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure}) < 0) {
        return false;
    }
    errno = failure;
    return failure == 0;
}

static int dial_one(const struct addrinfo *target, struct interrupt *interrupt, int64_t deadline,
                    struct error *error)
{
    int peer = socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (peer >= 0 && connect_socket(peer, target, interrupt, deadline)) {
        setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        return peer;
    }
    error_errno(error, STATUS_UNREACHABLE, "cannot connect");
    if (peer >= 0) {
        close(peer);
    }
    return -1;
}

// Each of a name's addresses gets its share of the time, so a dead one cannot use it all.
static int dial(struct endpoint *endpoint, int64_t deadline, struct error *error)
{
    struct addrinfo *found;
    if (address_resolve(endpoint->address, &found, error)) {
        return -1;
    }
    int64_t untried = 0;
    for (const struct addrinfo *target = found; target; target = target->ai_next) {
        untried++;
    }
    struct error first = {0};
    int peer = -1;
    for (const struct addrinfo *target = found; untried && peer < 0; target = target->ai_next) {
        peer = dial_one(target, &endpoint->interrupt,
                        clock_now() + clock_left(deadline) / untried--, &first);
    }
    freeaddrinfo(found);
    if (peer < 0) {
        *error = first;
    }
    return peer;
}

static enum status exchange(int peer, const struct handshake_message *call,
                            struct handshake_message *answer, struct interrupt *interrupt,
                            int64_t deadline, struct error *error)
{
    // A new socket's buffer has room for the whole handshake message.
    if (send(peer, call->bytes, call->size, MSG_NOSIGNAL) != (ssize_t)call->size) {
        return error_errno(error, STATUS_UNREACHABLE, "cannot send the handshake");
    }
    for (size_t lacking; (lacking = handshake_answer_lacks(answer));) {
        ssize_t size = interrupt_await(interrupt, peer, POLLIN, deadline)
                           ? recv(peer, answer->bytes + answer->size, lacking, 0)
                           : -1;
        if (size == 0) {
            return error_set(error, STATUS_UNREACHABLE, "it hung up during the handshake");
        }
        if (size < 0 && errno != EAGAIN) {
            return error_errno(error, STATUS_UNREACHABLE, "it did not answer the handshake");
        }
        answer->size += size > 0 ? (size_t)size : 0;
    }
    return STATUS_OK;
}

enum status tcp_open(struct endpoint *endpoint, struct link *link, int64_t deadline,
                     struct error *error)
{
    struct noise noise = {0};
    struct handshake_message call = {0};
    struct handshake_message answer = {0};
    struct channel *channel = NULL;
    link->socket = dial(endpoint, deadline, error);
    if (link->socket >= 0 &&
        !handshake_call(&noise, &endpoint->token, endpoint->read_timeout_ms, &call, error) &&
        !exchange(link->socket, &call, &answer, &endpoint->interrupt, deadline, error) &&
        !handshake_finish(&noise, &answer, &channel, error)) {
        link_secure(link, channel, error);
    }
    noise_wipe(&noise);
    return error_within(error, "the daemon at %s", endpoint->address);
}

// Accepts connections from a listening socket, on the loop.
#include "server/net/acceptor.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "server/base/list.h"

enum {
    ACCEPTS_PER_TURN = 16,
    BACKOFF_MS = 100
};

static void on_readable(uv_poll_t *poll, int status, int events);

static void on_backoff_over(uv_timer_t *timer)
{
    uv_poll_start(&container_of(timer, struct acceptor, backoff)->poll, UV_READABLE, on_readable);
}

static void hand_over(struct acceptor *acceptor, int socket)
{
    struct ucred peer;
    if (acceptor->is_tcp) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        acceptor->accepted(acceptor->context, socket, NULL);
    } else if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0) {
        acceptor->accepted(acceptor->context, socket, &peer);
    } else {
        close(socket);
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct acceptor *acceptor = container_of(poll, struct acceptor, poll);
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int socket = accept4(acceptor->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            // Out of descriptors, the socket stays readable, and the loop would spin on it.
            if (errno != EAGAIN && errno != ECONNABORTED) {
                uv_poll_stop(poll);
                uv_timer_start(&acceptor->backoff, on_backoff_over, BACKOFF_MS, 0);
            }
            return;
        }
        hand_over(acceptor, socket);
    }
}

enum status acceptor_start(struct acceptor *acceptor, uv_loop_t *loop, int socket,
                           acceptor_fn *accepted, void *context, struct error *error)
{
    int family;
    if (getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family}) != 0) {
        return error_errno(error, STATUS_SYSTEM, "cannot tell the family of a socket");
    }
    *acceptor = (struct acceptor){
        .socket = socket, .is_tcp = family != AF_UNIX, .accepted = accepted, .context = context};
    int failure = uv_poll_init(loop, &acceptor->poll, socket);
    if (failure) {
        return error_set(error, STATUS_SYSTEM, "cannot watch a socket: %s", uv_strerror(failure));
    }
    uv_timer_init(loop, &acceptor->backoff);
    uv_poll_start(&acceptor->poll, UV_READABLE, on_readable);
    return STATUS_OK;
}

void acceptor_stop(struct acceptor *acceptor)
{
    uv_poll_stop(&acceptor->poll);
    uv_timer_stop(&acceptor->backoff);
}

// Holds TCP connections until they have proved that they have a token.
//
// Anybody can replay a handshake's first message, so the proof is the first record after it: only
// the caller that made the ephemeral key can seal it.
#include "server/net/handshakes.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "server/base/log.h"

enum {
    MAX_PENDING = 512,
    LONGEST_HANDSHAKE_MS = 10000,
    LOG_PERIOD_MS = 60000,
    LOG_LINES = 10, // in a period
    IPV6_NETWORK_BYTES = 8,
};

// A connection whose handshake is unfinished.
struct caller {
    struct link link;
    struct handshakes *handshakes;
    uv_poll_t poll;
    int socket;
    uint64_t deadline_ms;
    char origin[INET6_ADDRSTRLEN + sizeof "[]:65535"];
    struct in6_addr source; // an IPv4 address, or an IPv6 network, since one host has a whole /64
    size_t same_source;     // how many other callers have that source
    struct handshake_message call;
    uint64_t token_id;
    struct channel *channel; // once the call has been answered
};

static void on_closed(uv_handle_t *handle)
{
    free(container_of(handle, struct caller, poll));
}

// Forgets the caller, but leaves its socket and its channel open.
static void release(struct caller *caller)
{
    struct handshakes *handshakes = caller->handshakes;
    list_remove(&caller->link);
    handshakes->pending_count--;
    list_for_each (struct caller, other, &handshakes->pending, link) {
        other->same_source -= IN6_ARE_ADDR_EQUAL(&other->source, &caller->source);
    }
    uv_close((uv_handle_t *)&caller->poll, on_closed);
}

static void dismiss(struct caller *caller)
{
    release(caller);
    close(caller->socket);
    channel_free(caller->channel);
}

static void refuse(struct caller *caller, const char *reason)
{
    struct handshakes *handshakes = caller->handshakes;
    ++*handshakes->refusals;
    uint64_t now = uv_now(handshakes->timer.loop);
    if (now >= handshakes->log_period_end_ms) {
        handshakes->log_period_end_ms = now + LOG_PERIOD_MS;
        handshakes->log_lines = 0;
    }
    if (handshakes->log_lines < LOG_LINES) {
        handshakes->log_lines++;
        log_warning("refused %s: %s%s", caller->origin, reason,
                    handshakes->log_lines == LOG_LINES ? "; more in this minute are only counted"
                                                       : "");
    }
    dismiss(caller);
}

static void answer_call(struct caller *caller, struct handshake_message *answer,
                        struct error *error)
{
    struct handshakes *handshakes = caller->handshakes;
    if (handshake_identify(&caller->call, &caller->token_id, error)) {
        return;
    }
    // An unknown id takes the same work, and gets the same answer, as a wrong secret.
    struct error unknown = {0};
    struct token decoy = {0};
    randombytes_buf(decoy.secret, sizeof decoy.secret);
    const struct token *token = handshakes->handler->find(handshakes, caller->token_id, &unknown);
    handshake_answer(&caller->call, token ? token : &decoy, handshakes->timeout_ms, answer,
                     &caller->channel, error);
    if (!token) {
        memcpy(error->message, unknown.message, sizeof error->message);
    }
}

static void read_call(struct caller *caller)
{
    struct handshake_message *call = &caller->call;
    for (size_t lacking; (lacking = handshake_call_lacks(call)) > 0;) {
        ssize_t received = recv(caller->socket, call->bytes + call->size, lacking, 0);
        if (received > 0) {
            call->size += (size_t)received;
            continue;
        }
        if (received < 0 && errno == EAGAIN) {
            return;
        }
        if (call->size) {
            refuse(caller, "it hung up in mid-handshake");
        } else {
            dismiss(caller); // a check that the port is open
        }
        return;
    }
    struct error error = {0};
    struct handshake_message answer = {0};
    answer_call(caller, &answer, &error);
    if (error.status) {
        handshake_refuse(error.status, &answer);
    }
    // A new socket has room for far more than this.
    if (send(caller->socket, answer.bytes, answer.size, MSG_NOSIGNAL) != (ssize_t)answer.size) {
        error_set(&error, STATUS_UNREACHABLE, "it hung up in mid-handshake");
    }
    if (error.status) {
        refuse(caller, error.message);
    }
}

static void admit(struct caller *caller)
{
    struct handshakes *handshakes = caller->handshakes;
    struct error error = {0};
    // It may have been revoked since the call.
    const struct token *token = handshakes->handler->find(handshakes, caller->token_id, &error);
    if (token) {
        release(caller);
        handshakes->handler->admit(handshakes, caller->socket, caller->channel, token,
                                   caller->origin);
    } else {
        refuse(caller, error.message);
    }
}

static void read_proof(struct caller *caller)
{
    bool hung_up = channel_receive(caller->channel, caller->socket, NULL, 0) == 0;
    if (channel_is_confirmed(caller->channel)) {
        admit(caller);
    } else if (!hung_up && errno == EBADMSG) {
        refuse(caller, "its first record does not decrypt, as when a handshake is replayed");
    } else if (hung_up || errno != EAGAIN) {
        refuse(caller, "it hung up in mid-handshake");
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct caller *caller = container_of(poll, struct caller, poll);
    if (status < 0) {
        refuse(caller, "its connection broke in mid-handshake");
    } else if (caller->channel) {
        read_proof(caller);
    } else {
        read_call(caller);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    struct handshakes *handshakes = container_of(timer, struct handshakes, timer);
    uint64_t now = uv_now(timer->loop);
    list_for_each (struct caller, caller, &handshakes->pending, link) {
        if (caller->deadline_ms > now) {
            uv_timer_start(timer, on_deadline, caller->deadline_ms - now, 0);
            return;
        }
        refuse(caller, "its handshake took too long");
    }
}

// Room is made at the cost of the source that takes the most, so it cannot keep others out.
static void make_room(struct handshakes *handshakes)
{
    struct caller *victim = list_first(&handshakes->pending, struct caller, link);
    list_for_each (struct caller, caller, &handshakes->pending, link) {
        victim = caller->same_source > victim->same_source ? caller : victim;
    }
    refuse(victim, "too many handshakes are unfinished");
}

static bool locate(struct caller *caller)
{
    union {
        struct sockaddr_in6 six;
        struct sockaddr_in four;
        struct sockaddr any;
    } address = {0};
    if (getpeername(caller->socket, &address.any, &(socklen_t){sizeof address}) != 0) {
        return false;
    }
    char host[INET6_ADDRSTRLEN] = "";
    if (address.any.sa_family == AF_INET) {
        uv_ip4_name(&address.four, host, sizeof host);
        snprintf(caller->origin, sizeof caller->origin, "%s:%u", host,
                 ntohs(address.four.sin_port));
        caller->source.s6_addr32[3] = address.four.sin_addr.s_addr;
    } else {
        uv_ip6_name(&address.six, host, sizeof host);
        snprintf(caller->origin, sizeof caller->origin, "[%s]:%u", host,
                 ntohs(address.six.sin6_port));
        // A socket from systemd may take both families.
        bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&address.six.sin6_addr);
        memcpy(&caller->source, &address.six.sin6_addr,
               is_ipv4 ? sizeof caller->source : IPV6_NETWORK_BYTES);
    }
    return true;
}

void handshakes_take(struct handshakes *handshakes, int socket)
{
    uv_loop_t *loop = handshakes->timer.loop;
    struct caller *caller = malloc(sizeof *caller);
    uint64_t allowed_ms = MIN(handshakes->timeout_ms, LONGEST_HANDSHAKE_MS);
    if (caller) {
        *caller = (struct caller){
            .handshakes = handshakes, .socket = socket, .deadline_ms = uv_now(loop) + allowed_ms};
    }
    if (!caller || !locate(caller) || uv_poll_init(loop, &caller->poll, socket) != 0) {
        free(caller);
        close(socket);
        return;
    }
    uv_poll_start(&caller->poll, UV_READABLE, on_readable);
    list_for_each (struct caller, other, &handshakes->pending, link) {
        if (IN6_ARE_ADDR_EQUAL(&other->source, &caller->source)) {
            other->same_source++;
            caller->same_source++;
        }
    }
    list_init(&caller->link);
    list_append(&handshakes->pending, &caller->link);
    if (++handshakes->pending_count > MAX_PENDING) {
        make_room(handshakes);
    }
    if (!uv_is_active((uv_handle_t *)&handshakes->timer)) {
        uv_timer_start(&handshakes->timer, on_deadline, allowed_ms, 0);
    }
}

void handshakes_init(struct handshakes *handshakes, uv_loop_t *loop,
                     const struct handshakes_handler *handler, uint32_t timeout_ms,
                     uint64_t *refusals)
{
    *handshakes = (struct handshakes){.handler = handler, .timeout_ms = timeout_ms};
    handshakes->refusals = refusals;
    list_init(&handshakes->pending);
    uv_timer_init(loop, &handshakes->timer);
}

void handshakes_clear(struct handshakes *handshakes)
{
    list_for_each (struct caller, caller, &handshakes->pending, link) {
        dismiss(caller);
    }
}

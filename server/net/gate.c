// Holds TCP connections until they have proved that they have a token.
//
// Anybody can replay a call, so the proof is the first record after the answer: only the caller
// that made the ephemeral key can seal it.
#include "server/net/gate.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "server/log.h"

enum {
    MAX_CALLERS = 512,
    LONGEST_STAY_MS = 10000,
    LOG_PERIOD_MS = 60000,
    LOG_LINES = 10, // in a period
    IPV6_NETWORK_BYTES = 8,
};

struct caller {
    struct link link;
    struct gate *gate;
    uv_poll_t poll;
    int socket;
    uint64_t deadline_ms;
    char origin[INET6_ADDRSTRLEN + sizeof "[]:65535"];
    struct in6_addr source; // an IPv4 address, or an IPv6 network, since one host has a whole /64
    size_t fellows;         // other callers from that source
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
    struct gate *gate = caller->gate;
    list_remove(&caller->link);
    gate->caller_count--;
    list_for_each (struct caller, other, &gate->callers, link) {
        other->fellows -= IN6_ARE_ADDR_EQUAL(&other->source, &caller->source);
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
    struct gate *gate = caller->gate;
    ++*gate->refusals;
    uint64_t now = uv_now(gate->timer.loop);
    if (now >= gate->log_period_end_ms) {
        gate->log_period_end_ms = now + LOG_PERIOD_MS;
        gate->log_lines = 0;
    }
    if (gate->log_lines < LOG_LINES) {
        gate->log_lines++;
        log_warning("refused %s: %s%s", caller->origin, reason,
                    gate->log_lines == LOG_LINES ? "; more in this minute are only counted" : "");
    }
    dismiss(caller);
}

static void answer_call(struct caller *caller, struct handshake_message *answer,
                        struct error *error)
{
    struct gate *gate = caller->gate;
    if (handshake_identify(&caller->call, &caller->token_id, error)) {
        return;
    }
    // An unknown id takes the same work, and gets the same answer, as a wrong secret.
    struct error unknown = {0};
    struct token decoy = {0};
    randombytes_buf(decoy.secret, sizeof decoy.secret);
    const struct token *token = gate->handler->find(gate, caller->token_id, &unknown);
    handshake_answer(&caller->call, token ? token : &decoy, gate->patience_ms, answer,
                     &caller->channel, error);
    if (!token) {
        memcpy(error->message, unknown.message, sizeof error->message);
    }
}

static void hear_call(struct caller *caller)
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
    struct gate *gate = caller->gate;
    struct error error = {0};
    // It may have been revoked since the call.
    const struct token *token = gate->handler->find(gate, caller->token_id, &error);
    if (token) {
        release(caller);
        gate->handler->admit(gate, caller->socket, caller->channel, token, caller->origin);
    } else {
        refuse(caller, error.message);
    }
}

static void hear_proof(struct caller *caller)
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
        hear_proof(caller);
    } else {
        hear_call(caller);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    struct gate *gate = container_of(timer, struct gate, timer);
    uint64_t now = uv_now(timer->loop);
    list_for_each (struct caller, caller, &gate->callers, link) {
        if (caller->deadline_ms > now) {
            uv_timer_start(timer, on_deadline, caller->deadline_ms - now, 0);
            return;
        }
        refuse(caller, "its handshake took too long");
    }
}

// Room is made at the cost of the source that takes the most, so it cannot keep others out.
static void make_room(struct gate *gate)
{
    struct caller *victim = list_first(&gate->callers, struct caller, link);
    list_for_each (struct caller, caller, &gate->callers, link) {
        victim = caller->fellows > victim->fellows ? caller : victim;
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

void gate_take(struct gate *gate, int socket)
{
    uv_loop_t *loop = gate->timer.loop;
    struct caller *caller = malloc(sizeof *caller);
    uint64_t stay_ms = MIN(gate->patience_ms, LONGEST_STAY_MS);
    if (caller) {
        *caller =
            (struct caller){.gate = gate, .socket = socket, .deadline_ms = uv_now(loop) + stay_ms};
    }
    if (!caller || !locate(caller) || uv_poll_init(loop, &caller->poll, socket) != 0) {
        free(caller);
        close(socket);
        return;
    }
    uv_poll_start(&caller->poll, UV_READABLE, on_readable);
    list_for_each (struct caller, other, &gate->callers, link) {
        if (IN6_ARE_ADDR_EQUAL(&other->source, &caller->source)) {
            other->fellows++;
            caller->fellows++;
        }
    }
    list_init(&caller->link);
    list_append(&gate->callers, &caller->link);
    if (++gate->caller_count > MAX_CALLERS) {
        make_room(gate);
    }
    if (!uv_is_active((uv_handle_t *)&gate->timer)) {
        uv_timer_start(&gate->timer, on_deadline, stay_ms, 0);
    }
}

void gate_init(struct gate *gate, uv_loop_t *loop, const struct gate_handler *handler,
               uint32_t patience_ms, uint64_t *refusals)
{
    *gate = (struct gate){.handler = handler, .patience_ms = patience_ms};
    gate->refusals = refusals;
    list_init(&gate->callers);
    uv_timer_init(loop, &gate->timer);
}

void gate_clear(struct gate *gate)
{
    list_for_each (struct caller, caller, &gate->callers, link) {
        dismiss(caller);
    }
}

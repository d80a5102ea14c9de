// Lets clients in.
#include "server/session/accept.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/net/acceptor.h"
#include "server/net/handshakes.h"
#include "server/session/session.h"
#include "server/session/tokens.h"

struct accept {
    struct server *server;
    struct tokens tokens;
    struct handshakes handshakes;
    size_t socket_count;
    struct acceptor acceptors[]; // one for each socket
};

static const struct token *find(struct handshakes *handshakes, uint64_t id, struct error *error)
{
    const struct token_entry *entry =
        tokens_find(&container_of(handshakes, struct accept, handshakes)->tokens, id, error);
    return entry ? &entry->token : NULL;
}

static void admit(struct handshakes *handshakes, int socket, struct channel *channel,
                  const struct token *token, const char *origin)
{
    const struct token_entry *entry = container_of(token, struct token_entry, token);
    struct peer peer = {.token = token->id, .may_load = entry->may_load};
    snprintf(peer.owner, sizeof peer.owner, "%s", entry->owner);
    snprintf(peer.origin, sizeof peer.origin, "%s", origin);
    struct client *client =
        session_open(container_of(handshakes, struct accept, handshakes)->server, socket, &peer);
    if (client && !client->connection.closing) {
        connection_secure(&client->connection, channel, handshakes->timeout_ms,
                          client->peer.origin);
    } else {
        channel_free(channel);
    }
}

static uint32_t peer_timeout_ms(const struct server *server)
{
    return (uint32_t)fmin(ceil(server->limits.peer_timeout * 1000), UINT32_MAX);
}

static void on_accepted(void *context, int socket, const struct ucred *credentials)
{
    struct accept *accept = context;
    if (!credentials) {
        accept->handshakes.timeout_ms = peer_timeout_ms(accept->server);
        handshakes_take(&accept->handshakes, socket);
        return;
    }
    struct peer peer = {.is_admin = credentials->uid == 0 || credentials->uid == geteuid(),
                        .may_load = true};
    snprintf(peer.owner, sizeof peer.owner, "user:%u", credentials->uid);
    snprintf(peer.origin, sizeof peer.origin, "pid %d", credentials->pid);
    session_open(accept->server, socket, &peer);
}

struct accept *accept_start(struct server *server, const int *sockets, size_t socket_count,
                            struct error *error)
{
    static const struct handshakes_handler handler = {find, admit};
    struct accept *accept = calloc(1, sizeof *accept + socket_count * sizeof *accept->acceptors);
    if (!accept) {
        error_no_memory(error);
        return NULL;
    }
    uv_loop_t *loop = server->device.tasks.loop;
    accept->server = server;
    accept->socket_count = socket_count;
    tokens_init(&accept->tokens, server);
    handshakes_init(&accept->handshakes, loop, &handler, peer_timeout_ms(server),
                    &server->shared->counters.refused_handshakes);
    for (size_t i = 0; i < socket_count && !error->status; i++) {
        acceptor_start(&accept->acceptors[i], loop, sockets[i], on_accepted, accept, error);
    }
    return accept;
}

void accept_stop(struct accept *accept)
{
    for (size_t i = 0; i < accept->socket_count; i++) {
        acceptor_stop(&accept->acceptors[i]);
    }
    handshakes_clear(&accept->handshakes);
}

void accept_free(struct accept *accept)
{
    tokens_free(&accept->tokens);
    free(accept);
}

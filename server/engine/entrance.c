// Lets clients in.
#include "server/engine/entrance.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/engine/tokens.h"
#include "server/net/acceptor.h"
#include "server/net/gate.h"

struct entrance {
    struct engine *engine;
    struct tokens tokens;
    struct gate gate;
    struct acceptor acceptors[]; // one for each of the engine's sockets
};

static const struct token *find(struct gate *gate, uint64_t id, struct error *error)
{
    const struct token_entry *entry =
        tokens_find(&container_of(gate, struct entrance, gate)->tokens, id, error);
    return entry ? &entry->token : NULL;
}

static void admit(struct gate *gate, int socket, struct channel *channel, const struct token *token,
                  const char *origin)
{
    const struct token_entry *entry = container_of(token, struct token_entry, token);
    struct peer peer = {.token = token->id, .may_load = entry->may_load};
    snprintf(peer.owner, sizeof peer.owner, "%s", entry->owner);
    snprintf(peer.origin, sizeof peer.origin, "%s", origin);
    struct client *client =
        client_open(container_of(gate, struct entrance, gate)->engine, socket, &peer);
    if (client && !client->connection.closing) {
        connection_secure(&client->connection, channel, gate->patience_ms, client->peer.origin);
    } else {
        channel_free(channel);
    }
}

static void on_accepted(void *context, int socket, const struct ucred *credentials)
{
    struct entrance *entrance = context;
    if (!credentials) {
        gate_take(&entrance->gate, socket);
        return;
    }
    struct peer peer = {.is_admin = credentials->uid == 0 || credentials->uid == geteuid(),
                        .may_load = true};
    snprintf(peer.owner, sizeof peer.owner, "user:%u", credentials->uid);
    snprintf(peer.origin, sizeof peer.origin, "pid %d", credentials->pid);
    client_open(entrance->engine, socket, &peer);
}

enum status entrance_open(struct engine *engine, struct error *error)
{
    static const struct gate_handler handler = {find, admit};

    const struct engine_start *start = engine->start;
    struct entrance *entrance =
        calloc(1, sizeof *entrance + start->socket_count * sizeof *entrance->acceptors);
    if (!entrance) {
        return error_no_memory(error);
    }
    engine->entrance = entrance;
    entrance->engine = engine;
    tokens_init(&entrance->tokens, engine);
    uint32_t patience_ms = (uint32_t)fmin(ceil(start->settings->peer_timeout * 1000), UINT32_MAX);
    gate_init(&entrance->gate, &engine->loop, &handler, patience_ms,
              &start->ledger->counters.refused_handshakes);
    for (size_t i = 0; i < start->socket_count && !error->status; i++) {
        acceptor_start(&entrance->acceptors[i], &engine->loop, start->sockets[i], on_accepted,
                       entrance, error);
    }
    return error->status;
}

struct tokens *entrance_tokens(struct engine *engine)
{
    return &engine->entrance->tokens;
}

void entrance_stop(struct engine *engine)
{
    for (size_t i = 0; i < engine->start->socket_count; i++) {
        acceptor_stop(&engine->entrance->acceptors[i]);
    }
    gate_clear(&engine->entrance->gate);
}

void entrance_free(struct engine *engine)
{
    tokens_free(&engine->entrance->tokens);
    free(engine->entrance);
}

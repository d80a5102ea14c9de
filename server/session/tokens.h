// The tokens that let clients in over TCP.
#pragma once

#include "server/session/client.h"
#include "server/store/token_table.h"

struct tokens {
    struct server *server;
    struct token_table *table; // as on disk. NULL while the file cannot be read
    struct task *saving;
    uv_timer_t expiry;
};

// Loads the tokens, and sets server->tokens.
void tokens_init(struct tokens *tokens, struct server *server);
void tokens_free(struct tokens *tokens);

// The token with this id, unless there is none or it has expired. It lasts for this turn of the
// loop.
const struct token_entry *tokens_find(const struct tokens *tokens, uint64_t id,
                                      struct error *error);

// The caller has checked that the client is an administrator.
request_fn tokens_create_request;
request_fn tokens_list_request;
request_fn tokens_revoke_request;

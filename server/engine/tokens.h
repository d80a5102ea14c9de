// The tokens that let clients in over TCP.
#pragma once

#include "server/engine/client.h"
#include "server/engine/token_table.h"

struct tokens {
    struct engine *engine;
    struct token_table *table; // as on disk. NULL while the file cannot be read
    struct chore *saving;
    uv_timer_t expiry;
};

void tokens_init(struct tokens *tokens, struct engine *engine);
void tokens_free(struct tokens *tokens);

// The token with this id, unless there is none or it has expired. It lasts for this turn of the
// loop.
const struct token_entry *tokens_find(const struct tokens *tokens, uint64_t id,
                                      struct error *error);

// The caller has checked that the client is an administrator.
request_fn tokens_create_request;
request_fn tokens_list_request;
request_fn tokens_revoke_request;

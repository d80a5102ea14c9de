// An owner is the user or the token behind a connection. It lasts as long as the engine.
#pragma once

#include "proto/protocol.h"
#include "server/base/account.h"

enum {
    OWNER_BYTES = sizeof "token:" + LIMIT_TOKEN_NAME_BYTES
};

struct owner {
    char name[OWNER_BYTES];  // "user:UID" or "token:NAME"
    uint64_t hash;           // of the name, which stands for it in the shared state
    uint32_t clients;        // its open connections
    struct account *account; // of its named objects
};

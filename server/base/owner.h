// An owner is the user or the token behind a connection. It lasts as long as the engine.
#pragma once

#include "proto/protocol.h"
#include "server/base/account.h"

enum {
    OWNER_BYTES = sizeof "token:" + LIMIT_TOKEN_NAME_BYTES
};

// How much of the GPU an owner has had: see schedule/fairness.h.
struct share {
    uint32_t weight;
    uint64_t bulk_ns;  // its virtual time on the bulk queue
    uint64_t clock_ns; // the least virtual time that any of its contexts counts as having
    double credit_ns;  // what it may still put into latency batches
    uint64_t round;    // in which it last gained credit
};

struct owner {
    char name[OWNER_BYTES];  // "user:UID" or "token:NAME"
    uint64_t hash;           // of the name, which stands for it in the shared state
    uint32_t clients;        // its open connections
    struct account *total;   // of all that it holds
    struct account *account; // of its named objects
    uint64_t jobs_finished;
    uint64_t gpu_ns;
    struct share share;
};

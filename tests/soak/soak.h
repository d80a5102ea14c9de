// What the soak's processes share: its sizes, and a board in shared memory.
#pragma once

#include <kiln/kiln.h>
#include <stdatomic.h>
#include <stdnoreturn.h>

#include "proto/error.h"

enum {
    SOAK_MOST_CLIENTS = 1024
};

struct sizes {
    uint32_t clients;
    uint32_t writers; // of those, how many write durable buffers
    uint32_t pipelines;
    uint32_t jobs;
    uint32_t client_kills;
    uint32_t engine_kills;
    uint32_t nuisances;
    uint32_t job_timeout_s;
    uint32_t recovery_ms;
    uint32_t slack_mib;
    uint32_t patience_s;
    uint32_t seed;
};

// One of the clients that last. Only it writes here while it runs.
struct seat {
    atomic_uint recoveries; // those that were over when its latest checked job began
    uint32_t acknowledged;  // the version of its durable buffers that must have been kept
    uint32_t attempted;     // the newest that may have been
};

struct board {
    struct sizes sizes;
    char unix_address[128];
    char tcp_address[32];
    char token[KILN_TOKEN_BYTES];

    atomic_bool round_is_over;
    atomic_uint kills;      // of the engine, counted before the signal
    atomic_uint recoveries; // counted once it serves again
    atomic_ullong checked;
    atomic_ullong interrupted;
    atomic_ullong frames; // checked at the end of a pipeline
    atomic_ullong durable_updates;
    atomic_ullong durable_checks;
    struct seat seats[SOAK_MOST_CLIENTS];
};

// Ends this process. The conductor's end takes all others with it, and theirs ends the conductor.
noreturn void soak_fail(const char *format, ...) PRINTF_LIKE(1);

// Fails unless the status is KILN_OK.
void soak_require(const kiln_client *client, kiln_status status, const char *doing);

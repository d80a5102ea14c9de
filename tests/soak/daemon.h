// The soak's own daemon, and what it holds.
#pragma once

#include <sys/types.h>

#include "tests/soak/soak.h"

struct daemon {
    struct board *board;
    char folder[32];
    pid_t supervisor;
    kiln_client *client; // the conductor's
};

struct process_usage {
    uint64_t descriptors;
    uint64_t resident_kib;
};

struct usage {
    uint64_t clients;
    uint64_t restarts;
    uint64_t memory_used;
    struct process_usage supervisor, engine;
};

// As fork, but the child is sent `signal` when this process ends.
pid_t fork_bound(int signal);

// Starts it on a Unix socket and a loopback port, connects, and fills in the board's addresses.
void daemon_start(struct daemon *daemon, const char *program);

// Fails unless it leaves cleanly. Removes its folder.
void daemon_stop(struct daemon *daemon);

// Returns the seconds until a new engine had completed a job.
double daemon_kill_engine(struct daemon *daemon);

struct usage daemon_measure(const struct daemon *daemon);

// The state of one connection to the daemon, which the request table and the inbox share.
#pragma once

#include "client/lib/transport/endpoint.h"
#include "client/lib/transport/outbox.h"

struct connection {
    struct endpoint endpoint;
    struct link link;
    struct outbox outbox;
    unsigned forks;       // the process's count of forks when it connected
    bool in_callback;     // one of the caller's callbacks is running
    uint64_t deliveries;  // counts the completions and reads that have been handed to the caller
    struct error failure; // why the connection has ended, once it has
};

// Connects to `endpoint`, by TCP or a Unix socket. Close the link even on failure.
enum status connection_open(struct connection *connection, int64_t deadline, struct error *error);

// Whether this process is a forked child, which must not touch the parent's socket.
bool connection_is_inherited(const struct connection *connection);

// Fails if the connection has ended.
enum status connection_check(struct connection *connection, struct error *error);

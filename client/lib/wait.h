// Drives the socket in both directions until what the caller waits for has happened.
#pragma once

#include <kiln/kiln.h>

#include "proto/error.h"

// Whether to poll the socket for a while before sleeping on it.
struct spin {
    bool allowed;
    int64_t typical_wait_ns;
    uint64_t count;
};

// Spinning pays only if the daemon polls too, and has cores left to run on. One that polls on a CPU
// device has been told to, whatever it costs.
void spin_init(struct spin *spin, bool daemon_polls, bool device_is_cpu);

// Times how long the daemon says nothing while a reply is awaited.
struct silence {
    uint32_t limit_ms; // 0 is for ever
    int64_t deadline;  // 0 while nothing is awaited
    uint64_t progress; // when that was set
};

// Blocks until no request is pending, the connection has ended, or the deadline has passed.
void wait_for_all(kiln_client *client, int64_t deadline);

// Counts requests for a blocking call, and keeps their first failure.
struct waiter {
    size_t pending;
    struct error *error;
};

// The callback of each of a waiter's requests.
void waiter_done(void *waiter, const kiln_result *result);

// Blocks until no more than `most` are pending. With 0, no loan is left either. Returns the first
// failure so far.
enum status waiter_wait(kiln_client *client, struct waiter *waiter, size_t most);

// Ends a connection whose `ending` is set: delivers the replies that have arrived, and completes
// the other requests itself. Returns the failure.
enum status wait_abandon(kiln_client *client, struct error *error);

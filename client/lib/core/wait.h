// Drives the socket in both directions until what the caller waits for has happened.
#pragma once

#include "client/lib/core/client.h"

// The check that a blocking call begins with. Accepts NULL. Such a call is never refused as busy,
// because it waits for what it has queued.
enum status wait_may_block(kiln_client *client, struct error *error);

// A blocking request. The first makes that check and opens a frame, and the second queues the
// request and blocks until it completes.
struct request *call_begin(kiln_client *client, enum frame_type type, struct error *error);
enum status call_finish(kiln_client *client, struct request *request, struct error *error);

// Blocks until no request is pending, the connection has ended, or the deadline has passed.
void wait_for_all(kiln_client *client, int64_t deadline);

// Counts requests for a blocking call, and keeps their first failure.
struct waiter {
    size_t pending;
    struct error *error;
    const kiln_report *report; // that a job has made, which the waiter's owner must release
};

// The callback of each of a waiter's requests.
void waiter_done(void *waiter, const kiln_result *result);

// Blocks until no more than `most` are pending. With 0, all borrowed bytes have been sent too.
// Returns the first failure so far.
enum status waiter_wait(kiln_client *client, struct waiter *waiter, size_t most);

// Ends a connection whose `failure` is set: delivers the replies that have arrived, and completes
// the other requests itself. Returns the failure.
enum status wait_abandon(kiln_client *client, struct error *error);

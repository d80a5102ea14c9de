// Streams: prepared jobs that the daemon runs again and again by itself.
#pragma once

#include "server/session/client.h"

request_fn stream_request;
request_fn stream_credit_request;
request_fn stream_stop_request;

// Gives each stream that has been woken its turn: to start frames, to deliver one, or to end.
void stream_advance_all(struct server *server);

// Of those that have not ended.
size_t stream_count(const struct client *client);

void stream_wake_all(struct client *client);

// For a client that has gone, or a daemon that is stopping.
void stream_end_all(struct client *client);

// Connects to a daemon over TCP, and opens the secure channel.
#pragma once

#include "client/lib/transport/endpoint.h"
#include "client/lib/transport/link.h"

// The daemon is asked for a heartbeat within each read timeout. Close the link even on failure.
enum status tcp_open(struct endpoint *endpoint, struct link *link, int64_t deadline,
                     struct error *error);

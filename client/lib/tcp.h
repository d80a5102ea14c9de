// Connects to a daemon over TCP, and opens the secure channel.
#pragma once

#include "client/lib/route.h"

// The daemon is asked to be heard within each read timeout. Close the link even on failure.
enum status tcp_open(struct route *route, struct link *link, int64_t deadline, struct error *error);

// Connects to a daemon over TCP, and opens the secure channel.
#pragma once

#include "client/lib/link.h"
#include "proto/token.h"

// The daemon is asked to be heard at least every `patience_ms`. Close the link even on failure.
enum status tcp_open(struct link *link, const char *address, const struct token *token,
                     uint32_t patience_ms, int64_t deadline, struct error *error);

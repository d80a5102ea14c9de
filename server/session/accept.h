// Lets clients in: those on a Unix socket by their credentials, and those on TCP by a token.
#pragma once

#include "server/session/server.h"

struct accept;

// Starts accepting on the listening sockets. NULL when out of memory.
struct accept *accept_start(struct server *server, const int *sockets, size_t socket_count,
                            struct error *error);

// Lets no more in. Handles that are still open are closed with the rest of the loop's.
void accept_stop(struct accept *accept);

// After the loop has ended.
void accept_free(struct accept *accept);

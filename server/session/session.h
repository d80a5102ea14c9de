// A client's session, from the opening of its connection to its close: frames become requests.
#pragma once

#include "server/session/client.h"

// Takes the socket, even if it fails and gives NULL. Nothing is read before the loop's next turn.
struct client *session_open(struct server *server, int socket, const struct peer *peer);

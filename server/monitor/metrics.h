// The daemon's figures, in Prometheus's text format.
#pragma once

#include "server/session/server.h"

// The caller frees the text. NULL when out of memory.
char *metrics_render(const struct server *server);

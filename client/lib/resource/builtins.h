// The daemon's description of its built-ins, which is fetched at most once for each connection.
#pragma once

#include "client/lib/core/client.h"

// Queues the request for it, unless that has been done. Does not block, and ignores failures.
void builtins_prefetch(kiln_client *client);

// False only if the description has arrived, and says that the built-in never writes the argument.
bool builtins_may_write(const kiln_client *client, const char *builtin, const char *argument);

void builtins_forget(kiln_client *client);

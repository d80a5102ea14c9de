// Starts a daemon for this user.
#pragma once

#include "client/lib/core/client.h"

typedef enum status connect_fn(kiln_client *client, struct error *error);

// Blocks until `connect` succeeds, with the daemon that this started or that a racing program did.
enum status start_daemon(kiln_client *client, connect_fn *connect, struct error *error);

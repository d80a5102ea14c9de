// Steers a stream or a watch. Either would hang without these requests, so a failure to queue one
// ends the connection.
#pragma once

#include "client/lib/core/client.h"

void credit_grant(kiln_client *client, uint32_t tag, uint32_t credit);
void credit_stop(kiln_client *client, uint32_t tag);

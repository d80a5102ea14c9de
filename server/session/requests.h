// The table of requests, and those that are about the daemon itself.
#pragma once

#include "server/session/client.h"

request_fn requests_handle;

// Only those take bulk bytes.
bool requests_is_job(uint8_t type);

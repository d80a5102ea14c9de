// The table of requests, and those that are about the daemon itself.
#pragma once

#include "server/engine/client.h"

request_fn requests_handle;

bool requests_takes_bulk(uint8_t type);

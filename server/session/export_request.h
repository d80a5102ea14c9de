// The request that hands a local client a buffer's memory, as a descriptor.
#pragma once

#include "server/session/client.h"

request_fn export_request;

// The requests that make buffers, textures and kernels.
#pragma once

#include "server/session/client.h"

request_fn object_buffer_request;
request_fn object_kernel_request;
request_fn object_entries_request;

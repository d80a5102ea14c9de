// The chore that has a compiler process, and then the driver, turn a request into a cached kernel.
#pragma once

#include "server/engine/chore.h"
#include "server/engine/client.h"

// Returns STATUS_BUSY, unless it fails.
enum status compilation_start(const struct request *request, struct chore_key key,
                              struct error *error);

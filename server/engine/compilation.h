// The chore that has a compiler process, and then the driver, turn a request into a cached kernel.
#pragma once

#include "server/engine/source.h"

// Returns STATUS_BUSY, unless it fails.
enum status compilation_start(const struct request *request, const struct source *source,
                              struct chore_key key, struct mark mark, struct error *error);

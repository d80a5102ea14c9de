// The task that has a compiler process, and then the driver, turn a request into a cached kernel.
#pragma once

#include "server/resource/source.h"
#include "server/session/client.h"

// Returns STATUS_BUSY, unless it fails.
enum status compilation_start(const struct request *request, const struct source *source,
                              struct task_key key, struct kernel_use use, struct error *error);

// Finds out whether the driver ends long loops early, as some releases of lavapipe silently do.
#pragma once

#include "server/gpu/gpu.h"

// Sets `limit` to the number of iterations after which the driver ends a loop, or to 0 if it never
// does. Blocks while the probe is compiled and run.
enum status probe_loop_limit(struct gpu *gpu, uint32_t *limit, struct error *error);

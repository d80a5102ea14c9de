// Finds out whether the driver ends long loops early, as some releases of lavapipe silently do.
#pragma once

#include "server/gpu/gpu.h"

// Gives the number of turns after which it does, or 0. Slow.
enum status probe_loop_limit(struct gpu *gpu, uint32_t *limit, struct error *error);

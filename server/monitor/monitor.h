// The engine's answers to those who watch it: the supervisor's pings, /metrics and /healthz.
#pragma once

#include "proto/error.h"

struct engine;

// Sets engine->monitor.
enum status monitor_open(struct engine *engine, struct error *error);

// For an engine that is stopping. Handles that are still open are closed with the rest of the
// loop's.
void monitor_stop(struct engine *engine);

// After the loop has ended.
void monitor_free(struct engine *engine);

// Gives the loop a moment to tell the clients why, when one of the driver's threads crashes.
#pragma once

#include "proto/error.h"

struct engine;

// Call it from the loop's thread. It takes over the process's handlers of fatal signals.
void crash_watch(struct engine *engine);

// Fails once there has been a crash.
enum status crash_check(struct error *error);

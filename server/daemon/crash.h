// Gives the loop a moment to tell the clients why, when one of the driver's threads crashes.
#pragma once

#include "server/schedule/scheduler.h"

// Call it from the loop's thread. It takes over the process's handlers of fatal signals.
void crash_watch(struct scheduler *scheduler);

// Fails once there has been a crash.
enum status crash_check(struct error *error);

// Checks every stored object against its checksum after the engine starts, one at a time and off
// the loop, so that damage is listed before anybody opens the object.
#pragma once

#include "server/named/catalog.h"

void scrub_start(struct catalog *catalog);

// Returns STATUS_BUSY while the check is so near its end that a request had better wait for it.
enum status scrub_await(struct catalog *catalog, struct waiter *waiter, struct error *error);

// Cuts the check short, for an engine that is stopping.
void scrub_stop(struct catalog *catalog);

// Gets memory from the driver, and gives it back, without blocking the loop.
#pragma once

#include "server/engine/client.h"

// Each of these two may return STATUS_BUSY: see chore.h.
enum status supply_slot(struct client *client, enum gpu_place place, uint64_t size,
                        struct slot *slot, struct error *error);
enum status supply_import(struct client *client, int memfd, uint64_t size, struct gpu_block **block,
                          struct error *error);

// Accepts NULL.
void supply_dispose(struct engine *engine, struct gpu_block *imported);

// Gives back the slabs that nobody has used since the last call.
void supply_trim(struct engine *engine);

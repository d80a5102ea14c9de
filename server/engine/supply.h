// Gets memory from the driver, and gives it back, without blocking the loop.
#pragma once

#include "server/engine/client.h"

// Each of these three may return STATUS_BUSY: see chore.h.
enum status supply_slot(struct requester *requester, enum gpu_place place, uint64_t size,
                        struct slot *slot, struct error *error);
enum status supply_import(struct requester *requester, int memfd, uint64_t size,
                          struct holding *holding, struct error *error);
enum status supply_image(struct requester *requester, const struct gpu_image_desc *desc,
                         struct holding *holding, struct error *error);

// Leaves the holding empty.
void supply_dispose(struct engine *engine, struct holding *holding);

// Gives back the slabs that nobody has used since the last call.
void supply_trim(struct engine *engine);

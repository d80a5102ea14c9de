// A job file's `read` steps: from bytes that came back to an array, and on to a file.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status readback_parse(struct plan *plan, struct step *step);
enum status readback_complete(struct plan *plan, struct step *step);

// Writes what a frame read. `counter` is an append buffer's. It may change `data`.
enum status readback_write(struct plan *plan, const struct step *step, uint64_t frame,
                           uint8_t *data, uint32_t counter);

// Arguments that are part of a buffer, a buffer's counter, or a box of a texture.
#pragma once

#include "client/lib/job/job.h"

enum status range_check(const kiln_argument *range, struct error *error);

// The functions below take a range that has been checked.
uint64_t range_size(const kiln_argument *range);
void range_write(struct writer *writer, const kiln_argument *range);

// Writes what a run says of a range that has changed since its job was prepared.
void range_write_change(struct writer *writer, const kiln_argument *range);

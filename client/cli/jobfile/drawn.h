// A file's cloud or mesh that a draw step shows. The resource holds its points, and its colours,
// normals and triangles go in buffers beside that.
#pragma once

#include "client/cli/jobfile/plan.h"

// Reads the file of a resource that is drawn and has no type, and leaves the resource's own
// contents in `array`. Free that in any case.
enum status drawn_read(struct plan *plan, struct resource *resource, const char *path,
                       struct ndarray *array);

// Binds those other buffers, unless the step has its own.
void drawn_bind(const struct resource *resource, const struct step *step, kiln_step *added);

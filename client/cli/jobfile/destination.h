// Where a job file's `read` steps write.
#pragma once

#include "client/cli/formats/output.h"
#include "client/cli/jobfile/plan.h"

// Reads the step's `to`. Refuses a file that cannot be written, or would be more than once.
enum status destination_parse(struct plan *plan, struct step *step);

// Plans one frame's output, which refers to `path`.
enum status destination_plan(const struct plan *plan, const struct step *step, uint64_t frame,
                             char path[PATH_MAX], struct output *output);

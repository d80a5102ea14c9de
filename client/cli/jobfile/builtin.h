// Checks the types of what a job file binds to a built-in.
#pragma once

#include "client/cli/jobfile/plan.h"

// The daemon sees only bytes, so it would silently add up integers as floats. Call this once the
// resources are created. A 0.1.0 daemon describes no built-ins, so nothing is checked against it.
enum status builtin_check_types(struct plan *plan, const struct step *step);

// Checks the types of what a job file binds to a built-in.
#pragma once

#include "client/cli/jobfile/plan.h"

// The daemon sees only bytes, and would add up integers as floats without a word. Call this once
// the resources are made.
enum status builtin_check_types(const struct step *step, struct error *error);

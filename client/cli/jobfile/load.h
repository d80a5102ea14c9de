// Loads a job file into a plan.
#pragma once

#include "client/cli/jobfile/plan.h"

// Connects if need be, compiles the kernels and makes the resources. Free the plan in any case.
enum status plan_load(struct plan *plan, struct invocation *call, const char *path);
void plan_free(struct plan *plan);

// Destroys the plan's kernels and buffers, which otherwise last as long as the connection.
void plan_release(struct plan *plan);

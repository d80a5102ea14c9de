// The shaders of a job file. A kernel is compiled when a step first names it.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status shaders_parse(struct plan *plan);

// Loads the kernel that a node names, as "shader.Kernel" or "shader". NULL with an error.
kiln_kernel *shaders_kernel(struct plan *plan, const struct node *node);

void shaders_free(struct plan *plan);

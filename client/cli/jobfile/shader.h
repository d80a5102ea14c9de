// The shaders of a job file. A kernel is compiled when a step first names it.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status shaders_parse(struct plan *plan);

// Loads the kernel that a node names, as "shader.Kernel" or "shader". NULL with an error.
kiln_kernel *shaders_kernel(struct plan *plan, const struct node *node);

// Calls `visit` with each file that the shaders read, even if the plan did not load.
void shaders_list_files(const struct plan *plan, kiln_name_fn *visit, void *user);

void shaders_free(struct plan *plan);

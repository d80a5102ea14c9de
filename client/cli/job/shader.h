// The shaders of a job file. A kernel is compiled when a step first names it.
#pragma once

#include "client/cli/job/plan.h"

struct shader_kernel {
    const char *name;
    kiln_kernel *kernel; // NULL until it is needed
};

struct shader {
    const struct node *node;
    const char *path; // or "@NAME"
    const char *name; // of a named kernel, as the daemon wants it; else NULL
    struct words defines, include_paths, constants; // each ends in NULL
    ARRAY(struct shader_kernel) kernels;            // empty until one is needed
};

enum status shaders_parse(struct plan *plan);

// Loads the kernel that a node names, as "shader.Kernel" or "shader". NULL with an error.
kiln_kernel *shaders_kernel(struct plan *plan, const struct node *node);

void shaders_free(struct plan *plan);

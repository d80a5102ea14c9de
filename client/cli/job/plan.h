// A job file, checked and tied to its kernels and buffers.
//
// plan_load reads the file into this (shader.c, resource.c, step.c). A batch then records one pass
// over a list of steps as a libkiln job, and the player runs batches.
#pragma once

#include "client/cli/command.h"
#include "client/cli/job/node.h"

enum {
    PLAN_MOST_NAMES = 1024, // of shaders, and of resources
};

// What the command line adds to the file.
struct job_options {
    const char *frames;
    double rate;
    bool newest;
    bool check;
    const char *folder;
    struct words sets;
    struct words defines;
    struct words include_paths;
};

struct steps {
    struct step *items;
    size_t count;
};

struct plan {
    struct invocation *call;
    struct error *error; // the call's
    const struct job_options *options;
    struct node root;

    uint64_t frames; // 0 is until interrupted
    double timestep;
    uint64_t seed;
    struct shader *shaders;
    size_t shader_count;
    struct resource *resources;
    size_t resource_count;
    ARRAY(struct override) overrides;
    struct steps setup, frame, finish;
    ARRAY(struct step *) all_steps; // in the order in which they first run
    struct words warnings;          // those that have been shown

    ARRAY(void *) owned;
};

// Connects, compiles the kernels and makes the resources. Free the plan in any case.
enum status plan_load(struct plan *plan, struct invocation *call, const char *path);
void plan_free(struct plan *plan);

// These give memory that lives as long as the plan, or NULL with an error. The first gives zeros.
void *plan_allocate(struct plan *plan, size_t count, size_t size);
char *plan_print(struct plan *plan, const char *format, ...) PRINTF_LIKE(2);

// The path that a node gives, from `folder` or, if that is NULL, from the job file's.
const char *plan_path(struct plan *plan, const char *folder, const struct node *node);

// Takes what a libkiln call returned, and records its failure at the node.
enum status plan_check(struct plan *plan, const struct node *node, kiln_status status);

// The steps of a job file. They are parsed, then linked to kernels, which gives the resources their
// types, and completed once the resources are made.
#pragma once

#include "client/cli/job/resource.h"
#include "client/cli/job/setting.h"

enum step_kind {
    STEP_RUN,
    STEP_BUILTIN,
    STEP_DRAW, // only until it is parsed, as a built-in
    STEP_REPEAT,
    STEP_SWAP,
    STEP_COPY,
    STEP_FILL,
    STEP_READ,
};

struct step_binding {
    const char *name;
    struct reference to;
};

struct step {
    enum step_kind kind;
    const struct node *node;
    const struct node *verb; // the member that gives the kind, such as "run"
    const struct step *parent;
    bool in_frame;  // rather than in `setup` or `finish`
    uint64_t every; // it runs in the frames that are multiples of this

    // Swap and copy have both. Read has `from`, fill has `to`, and run may take its size `from`.
    struct reference from, to;
    uint64_t from_offset, to_offset, bytes;

    // Run and built-in.
    kiln_kernel *kernel;
    const char *builtin;
    bool indirect;
    kiln_unit unit;
    uint32_t size[3];
    ARRAY(struct step_binding) bindings;
    struct settings_list settings;

    // Repeat.
    uint64_t turns;
    struct steps body;

    // Fill: a texture's colour, a word to repeat, or a buffer to copy if no word will do.
    double colour[4];
    uint32_t word;
    kiln_buffer *pattern;

    struct reading *reading;
};

enum status steps_parse(struct plan *plan);
enum status steps_link(struct plan *plan);
enum status steps_complete(struct plan *plan);

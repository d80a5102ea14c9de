// A job file, checked and tied to its kernels and buffers.
//
// plan_load reads the file into this (shader.c, resource.c, step.c). A batch then records one pass
// over a list of steps as a libkiln job, and the runner runs batches.
#pragma once

#include "client/cli/array/picture.h"
#include "client/cli/array/values.h"
#include "client/cli/debug/debugger.h"
#include "client/cli/jobfile/node.h"
#include "client/cli/resources/texture.h"

enum {
    PLAN_MOST_NAMES = 1024, // of shaders, and of resources
};

// What the command line adds to the file.
struct job_options {
    const char *frames;
    double rate;
    bool newest;
    bool check;
    bool is_viewed; // by `kiln view`: reads write no files, and only fill their snapshots
    const char *folder;
    struct words sets;
    struct words defines;
    struct words include_paths;
    struct debug_options debug;
};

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

struct resource {
    const struct node *node;     // whose key is its name
    const struct node *contents; // its `file`, `values`, `random`, `fill` or `named`, or NULL
    struct texture_choice choice;
    uint64_t count; // of a buffer's elements: as stated, then the actual number once it is created

    // How the steps use it.
    bool used;
    bool appended;                 // a read gives only what the counter counts
    bool consumed;                 // its counter starts at what it is given
    bool drawn;                    // it is a draw step's positions
    bool counts;                   // with no other type, it holds uint
    bool lacks_mips;               // and the user has been warned
    const kiln_resource *variable; // the shader's that gives it a type, or NULL

    const kiln_resource *element; // a buffer's type: the variable's, or one that the file states
    struct shape shape;           // of the file that gave it its type, if one did
    kiln_buffer *buffer;
    kiln_buffer *point_colors, *normals, *triangles; // that its file had, if it is drawn
};

// A resource, its counter, or one of its mip levels.
struct reference {
    struct resource *resource;
    bool counter;
    const struct node *names_mip; // the text "NAME.mipN", or NULL
    uint32_t mip;
};

enum parameter_kind {
    PARAMETER_NUMBERS,
    PARAMETER_TEXT,
    PARAMETER_FRAME,
    PARAMETER_TIME,
    PARAMETER_INDEX,
};

struct parameter {
    const char *name;
    enum parameter_kind kind;
    const char *text;
    kiln_type type;
    union number *numbers;
    size_t count;
};

struct parameter_list {
    ARRAY(struct parameter) list;
};

// One --set.
struct override {
    struct parameter parameter;
    struct values values;
    bool known; // some step has a parameter of this name
};

struct readback {
    const char *path;  // with {frame} in it
    size_t own_part;   // where the file's own text starts in `path`, after its folder's
    const char *first; // the real path for frame 0, or NULL if it is not a plain file
    struct picture_options picture;
    struct shape shape;
    bool cropped;
    uint32_t origin[3], extent[3];

    const kiln_resource *element; // NULL for a texture
    uint64_t count;
    bool appended;
    kiln_buffer *converted; // the texture that is read in the resource's place, or NULL
    size_t bytes;           // the size of the read
    kiln_buffer *snapshot;  // in a viewed job, gets a copy in place of the read; or NULL
};

struct steps {
    struct step *items;
    size_t count;
};

enum step_kind {
    STEP_RUN,
    STEP_BUILTIN,
    STEP_DRAW, // only until it is parsed, as a built-in
    STEP_REPEAT,
    STEP_SWAP,
    STEP_COPY,
    STEP_FILL,
    STEP_MIPS,
    STEP_READ,
};

struct step_binding {
    const char *name;
    struct reference to;
    const kiln_resource *variable; // NULL for a built-in
};

struct step {
    enum step_kind kind;
    const struct node *node;
    const struct node *verb; // the member that gives the kind, such as "run"
    const struct step *parent;
    bool in_frame;  // rather than in `setup` or `finish`
    uint64_t every; // it runs in the frames that are multiples of this

    // Swap and copy have both. Read has `from`, fill and mips `to`, and run may be sized `from`.
    struct reference from, to;
    uint64_t from_offset, to_offset, bytes;

    // Run and built-in.
    kiln_kernel *kernel;
    const char *builtin;
    bool indirect;
    kiln_unit unit;
    uint32_t size[3];
    ARRAY(struct step_binding) bindings;
    struct parameter_list parameters;

    // Repeat.
    uint64_t iterations;
    struct steps body;

    // Fill: a texture's colour, a word to repeat, or a buffer to copy if no word will do.
    double colour[4];
    uint32_t word;
    kiln_buffer *pattern;

    struct readback *readback;
    size_t profile_row; // one more than its index among the profile's steps, once it has run
};

struct plan {
    struct invocation *call;
    struct error *error; // the call's
    const struct job_options *options;
    struct node root;

    uint64_t frames; // 0 is until interrupted
    double timestep;
    uint64_t seed;
    struct resource *on; // whose versions drive the frames, or NULL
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

// These give memory that lives as long as the plan, or NULL with an error. The first gives zeros.
void *plan_allocate(struct plan *plan, size_t count, size_t size);
char *plan_print(struct plan *plan, const char *format, ...) PRINTF_LIKE(2);

// The path that a node gives, from `folder` or, if that is NULL, from the job file's.
const char *plan_path(struct plan *plan, const char *folder, const struct node *node);

// Takes what a libkiln call returned, and records its failure at the node.
enum status plan_check(struct plan *plan, const struct node *node, kiln_status status);

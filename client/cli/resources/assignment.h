// The NAME=VALUE options of a dispatch, from the command line to the step's arguments.
#pragma once

#include "client/cli/array/values.h"
#include "client/cli/core/command.h"
#include "client/cli/resources/texture.h"

enum assignment_kind {
    ASSIGNMENT_SET,
    ASSIGNMENT_IN,
    ASSIGNMENT_NEW,
    ASSIGNMENT_COUNTER,
    ASSIGNMENT_SAMPLER,
    ASSIGNMENT_MIPS,
    ASSIGNMENT_OUT,
};

struct assignment {
    enum assignment_kind kind;
    char *name;
    const char *text;              // what follows the '='
    struct values values;          // of --set
    uint64_t count;                // of --counter, and of --new for a buffer
    char *path;                    // of --in, unless it names a buffer
    struct texture_choice texture; // of --new and --in, if they give a size or a format

    // What the name stands for. With none of the three, the kernel does not use it.
    const kiln_resource *resource;
    const kiln_field *parameter;
    bool constant;
    bool names_mip; // it is NAME.mipN, in --in or --out
    uint32_t mip;

    kiln_buffer *buffer; // of --in and --new, once they are applied
};

struct assignments {
    ARRAY(struct assignment) list;
};

// Adds the words of one option. A mistake in them is wrong usage.
enum status assignments_parse(struct invocation *call, struct assignments *all,
                              enum assignment_kind kind, const struct words *words);

// Marks those that set specialisation constants, and adds them to `constants` as "NAME=NUMBER",
// for the caller to free.
enum status assignments_find_constants(struct assignments *all, const kiln_interface *interface,
                                       struct words *constants, struct error *error);

// Finds the other names. Refuses unknown and repeated ones, and a resource that has no data.
enum status assignments_resolve(struct assignments *all, const kiln_interface *interface,
                                struct error *error);

// Makes the buffers, and gives the step its arguments.
enum status assignments_apply(struct invocation *call, struct assignments *all, kiln_step *step);

// Adds the steps that make the other mip levels of the textures which the kernel has written.
void assignments_generate_mips(const struct assignments *all, kiln_job *job);

// After the run, tells what became of the counters that no output shows.
enum status assignments_note_counters(struct invocation *call, const struct assignments *all);

// The first --set, --in or --new of the same thing as `wanted`, under any of its names, or NULL.
const struct assignment *assignments_source(const struct assignments *all,
                                            const struct assignment *wanted);

void assignments_free(struct assignments *all);

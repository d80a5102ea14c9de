// The names of a sequence's files.
#pragma once

#include <sys/types.h>

#include "client/cli/depth/settings.h"
#include "client/cli/formats/output.h"

struct file_identity {
    dev_t device;
    ino_t inode;
};

struct depth_names {
    const struct depth_settings *settings;
    const struct words *inputs;
    uint64_t frames;                   // 0 if only the end of the input will tell
    char pattern[PATH_MAX];            // empty if the results are records on one stream
    ARRAY(struct file_identity) taken; // the inputs, sorted
};

// Whether an output's name is a pattern or a folder.
bool depth_names_are_many(const char *output);

// Refuses outputs that would collide, replace an input, or cannot be written. Free `taken.items`.
enum status depth_names_plan(struct invocation *call, uint64_t frames, struct depth_names *names);

// Replaces {name} and {frame} in a pattern.
enum status depth_names_expand(const struct depth_names *names, const char *pattern, uint64_t frame,
                               char path[PATH_MAX], struct error *error);

// Plans one frame's output, which refers to `path`.
enum status depth_names_output(const struct depth_names *names, uint64_t frame, char path[PATH_MAX],
                               struct output *output, struct error *error);

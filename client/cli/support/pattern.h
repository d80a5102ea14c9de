// Paths that stand for one file of each frame.
#pragma once

#include <limits.h>
#include <stdint.h>

#include "proto/error.h"
#include "proto/text.h"

#define FRAME_MARK "{frame}"
#define NAME_MARK "{name}"
#define VERSION_MARK "{version}"

struct pattern {
    const char *text;
    size_t literal;          // this many bytes at its start have no marks, whatever they look like
    int digits;              // a frame's number is padded to this many, so that names sort
    struct text name;        // without one, NAME_MARK stays as it is
    const char *number_mark; // default: FRAME_MARK
};

// Enough for every frame's number, and at least four.
int pattern_digits(uint64_t frames);

enum status pattern_fill(const struct pattern *pattern, uint64_t frame, char path[PATH_MAX],
                         struct error *error);

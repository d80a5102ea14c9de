// Finds the #include lines of a shader, without preprocessing it.
#pragma once

#include "proto/text.h"

struct include_scan {
    const char *next;
    const char *end;
};

struct include_scan include_scan_begin(struct text source);

// Gives what the next #include names, without its quotes. False if there is none. It skips
// comments, but cannot know which side of an #if a line is on.
bool include_scan_next(struct include_scan *scan, struct text *name);

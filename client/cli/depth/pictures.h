// The colour pictures of depth frames: one file, a pattern, or a folder.
#pragma once

#include <glob.h>
#include <limits.h>

#include "client/cli/support/parse.h"

// Lists the files that a pattern has for any name.
void pictures_list(const char *pattern, glob_t *found);

// A folder becomes a pattern, with the extension of its first picture. Anything else is copied.
enum status pictures_choose_pattern(const char *given, char pattern[PATH_MAX], struct error *error);

// Whether some inputs, and not all, have the folder and extension of the one picture `given`. That
// is what a shell makes of `--color rgb/*.jpg`.
bool pictures_are_among(const char *given, const struct words *inputs);

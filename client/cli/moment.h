// Moments in time, as seconds since 1970.
#pragma once

#include "client/cli/parse.h"

enum {
    MOMENT_TEXT_BYTES = 40
};

// uint64_t: a moment to come, as a duration from now such as 12h, or an ISO date or time.
parse_fn moment_parse;

// Gives local time, in a form that moment_parse takes.
const char *moment_text(uint64_t moment, char text[MOMENT_TEXT_BYTES]);

// Moments in time, as seconds since 1970.
#pragma once

#include "client/cli/support/parse.h"

enum {
    TIMESTAMP_TEXT_BYTES = 40
};

// uint64_t: a moment to come, as a duration from now such as 12h, or an ISO date or time.
parse_fn timestamp_parse;

// Gives local time, in a form that timestamp_parse takes.
const char *timestamp_text(uint64_t moment, char text[TIMESTAMP_TEXT_BYTES]);

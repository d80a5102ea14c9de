// The files of hlsl/include, which are built into the program.
#pragma once

#include "server/compile/common/request.h"

enum {
    EMBEDDED_HEADERS = 2
};

extern const struct source_file embedded_headers[EMBEDDED_HEADERS]; // the first is always read
extern const struct text embedded_prelude;                          // what Slang is given first

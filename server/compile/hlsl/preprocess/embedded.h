// The files of hlsl/include, which are built into the program.
#pragma once

#include "server/compile/common/request.h"

enum {
    EMBEDDED_HEADERS = 3
};

extern const struct source_file embedded_headers[EMBEDDED_HEADERS]; // the first is always read

// Whether a token's `file` is one of these, and not a client's file of the same name.
bool embedded_is_named(const char *file);

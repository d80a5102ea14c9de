// Runs the compiler in this process, for the targets that fuzz it.
#pragma once

#include "proto/writer.h"

// Compiles for a device of common limits, checks the answer's form, and rewrites the kernel for
// bundles. Frees `request`, which holds the message of a `kernel` request.
void fuzz_compile(enum frame_type type, struct writer *request, bool has_features);

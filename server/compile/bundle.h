// Rewrites a finished kernel so that one dispatch runs it for many jobs.
//
// Every binding becomes a view of one array of storage buffers, the table, in which each job has an
// entry for each of its bindings, and one more for its push constants. The new push constants list
// each job's first entry, in 16 bits. A group's z picks its job, and is hidden from the kernel's
// own code.
#pragma once

#include "proto/writer.h"

struct bundle_shape {
    uint32_t width;        // of the table
    uint32_t push_binding; // the first that the kernel does not use
};

// The kernel is a built-in or has been through the passes, binds only buffers, and has groups one
// thread deep. This fails for the few that declare their ids or handle pointers in unusual ways.
// For any thread.
enum status bundle_rewrite(struct text spirv, struct bundle_shape shape, struct writer *result,
                           struct error *error);

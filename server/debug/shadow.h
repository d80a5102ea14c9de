// Lays out the shadow buffer of one sanitized dispatch: see compile/sanitize/layout.h.
#pragma once

#include "server/debug/text.h"
#include "server/job/argument.h"

struct shadow_request {
    struct launch *launch;            // its program is changed if resources share memory
    const uint8_t *constants;         // the step's
    const struct argument *resources; // likewise
    uint8_t *aliases; // gets, for each resource, one more than another that shares its cells
    note_list *notes;
};

// Adds the commands that set up the buffer, which is in the step's scratch memory.
struct range shadow_create(struct job *job, const struct shadow_request *request);

// How much of the buffer's start holds what the kernel has found.
uint64_t shadow_result_bytes(const struct kernel *kernel);

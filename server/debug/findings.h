// Turns what sanitized kernels have left in their shadow buffers into findings.
#pragma once

#include "server/debug/text.h"
#include "server/resource/kernel.h"

struct checked_dispatch {
    const struct kernel *kernel;
    uint32_t step;
    const uint8_t *aliases; // as in struct shadow_request
    const uint8_t *shadow;  // a copy of the buffer's start, at any alignment
};

// The findings of one job. It starts as zeros, but for `notes`.
struct findings {
    ARRAY(struct finding) list;
    note_list *notes;
    bool failed; // memory ran out
};

// What `dispatch` points to must last until the findings are written.
void findings_add(struct findings *findings, const struct checked_dispatch *dispatch);

// Writes an array, with one finding for each line and kind.
void findings_write(struct findings *findings, struct writer *writer);
void findings_free(struct findings *findings);

// Turns the records in a job's print buffer into text.
#pragma once

#include "proto/writer.h"
#include "server/resource/instrumentation.h"

// It starts as zeros, but for `buffer`.
struct printed {
    const uint8_t *buffer; // a copy of the print buffer at any alignment, or NULL if there is none
    uint32_t next;         // the first word of records that has not been read
    uint64_t left_out;     // records for which the text had no room
    struct writer text;
};

// Appends the text of the next dispatch, whose records end at that word, in the order of threads.
void printed_add(struct printed *printed, const struct instrumentation *instrumentation,
                 uint32_t end);

// How many calls of printf are missing from the text.
uint64_t printed_dropped(const struct printed *printed);

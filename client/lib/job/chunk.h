// Cuts a transfer of any size into a series of jobs.
#pragma once

#include "client/lib/job/job.h"

struct transfer {
    enum step_kind kind; // STEP_WRITE or STEP_READ
    kiln_buffer *buffer;
    uint64_t offset;
    uint64_t size;
    uint8_t *data;
};

// Of the chunk at the front of `transfer`. A texture's is one box.
size_t chunk_size(const struct transfer *transfer);

// Takes a chunk off the front of `transfer`, as a job to destroy. NULL when out of memory.
kiln_job *chunk_next(struct transfer *transfer, struct error *error);

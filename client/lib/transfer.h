// Moves any number of bytes to or from a buffer, as a series of jobs.
#pragma once

#include "client/lib/job.h"

// Larger chunks spread the cost of a job. Smaller ones let the socket and the GPU overlap sooner.
enum {
    TRANSFER_CHUNK_BYTES = 4 << 20
};

struct transfer {
    enum step_kind kind; // STEP_WRITE or STEP_READ
    kiln_buffer *buffer;
    uint64_t offset;
    uint64_t size;
    uint8_t *data;
};

// Takes a chunk off the front of `transfer`, as a job to destroy. NULL when out of memory.
kiln_job *transfer_next(struct transfer *transfer, struct error *error);

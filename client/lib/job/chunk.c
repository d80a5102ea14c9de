// Cuts a transfer of any size into a series of jobs.
#include "client/lib/job/chunk.h"

// Larger chunks spread the cost of a job. Smaller ones let the socket and the GPU overlap sooner.
enum {
    CHUNK_BYTES = 4 << 20
};

size_t chunk_size(const struct transfer *transfer)
{
    const kiln_buffer_desc *desc = &transfer->buffer->desc;
    size_t size = transfer->size < CHUNK_BYTES ? transfer->size : CHUNK_BYTES;
    if (!desc->texture) {
        return size;
    }
    struct box box = texture_first_box(desc, transfer->offset, size);
    box.extent[1] += !box.extent[1]; // a row may be longer than a chunk
    return texture_bytes(desc, box.extent);
}

kiln_job *chunk_next(struct transfer *transfer, struct error *error)
{
    kiln_job *job = kiln_job_create(transfer->buffer->object.client);
    if (!job) {
        error_no_memory(error);
        return NULL;
    }
    size_t size = chunk_size(transfer);
    if (transfer->kind == STEP_WRITE) {
        kiln_job_write(job, transfer->buffer, transfer->offset, size, transfer->data);
    } else {
        kiln_job_read(job, transfer->buffer, transfer->offset, size, transfer->data);
    }
    transfer->offset += size;
    transfer->data += size;
    transfer->size -= size;
    return job;
}

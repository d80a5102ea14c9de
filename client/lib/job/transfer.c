// Moves any number of bytes to or from a buffer, with a few chunks in flight.
#include "client/lib/job/chunk.h"
#include "client/lib/job/submit.h"

enum {
    CHUNKS_IN_FLIGHT = 4
};

static enum status transfer_all(struct transfer transfer, struct error *error)
{
    kiln_client *client = transfer.buffer->object.client;
    // Checking the whole range first means that a bad one changes nothing.
    if (wait_may_block(client, error) ||
        buffer_resolve(transfer.buffer, transfer.offset, &transfer.size, error)) {
        return error->status;
    }
    if (object_check(&transfer.buffer->object, error)) {
        return error_within(error, "the transfer");
    }
    const kiln_buffer_desc *desc = &transfer.buffer->desc;
    if (desc->texture && texture_check_rows(desc, transfer.offset, transfer.size, error)) {
        return error->status;
    }
    if (transfer.size && !transfer.data) {
        return error_set(error, STATUS_INVALID, "the data is NULL");
    }
    struct waiter waiter = {.error = error};
    bool borrows = request_may_borrow(&client->requests);
    bool has_begun = false;
    while (transfer.size && !error->status) {
        kiln_job *job = chunk_next(&transfer, error);
        if (job && !submit_awaited(job, &waiter, borrows, error)) {
            has_begun |= transfer.size > 0;
        }
        kiln_job_destroy(job);
        waiter_wait(client, &waiter, CHUNKS_IN_FLIGHT - 1);
    }
    waiter_wait(client, &waiter, 0);
    // One chunk may not have run, though the ones before it did.
    if (has_begun && transfer.kind == STEP_WRITE && client->connection.failure.status &&
        error->status) {
        error->status = STATUS_OK;
        error_set(error, STATUS_OUTCOME_UNKNOWN, "%s; part of the data may have been written",
                  client->connection.failure.message);
    }
    return error->status;
}

static kiln_status transfer_and_report(struct transfer transfer)
{
    if (!transfer.buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = transfer.buffer->object.client;
    object_retain(&transfer.buffer->object); // a callback may destroy it meanwhile
    transfer_all(transfer, &error);
    object_release(&transfer.buffer->object);
    return client_report(client, &error);
}

kiln_status kiln_buffer_write(kiln_buffer *buffer, uint64_t offset, size_t size, const void *data)
{
    return transfer_and_report((struct transfer){STEP_WRITE, buffer, offset, size, (void *)data});
}

kiln_status kiln_buffer_read(kiln_buffer *buffer, uint64_t offset, size_t size, void *data)
{
    return transfer_and_report((struct transfer){STEP_READ, buffer, offset, size, data});
}

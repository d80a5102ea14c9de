// Moves any number of bytes to or from a buffer: a few chunks at a time or, if other clients may be
// using the buffer, with a single job that touches it.
#include "client/lib/job/chunk.h"
#include "client/lib/job/submit.h"
#include "proto/protocol.h"

enum {
    CHUNKS_IN_FLIGHT = 4
};

static enum status transfer_in_chunks(struct transfer transfer, struct error *error)
{
    kiln_client *client = transfer.buffer->object.client;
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

// Takes the job, which may be NULL.
static enum status run_once(kiln_client *client, kiln_job *job, struct error *error)
{
    kiln_status status = kiln_job_run(job);
    if (status) {
        error_set(error, (enum status)status, "%s", kiln_message(client));
    }
    kiln_job_destroy(job);
    return error->status;
}

// The other side is `staging` or, if that is NULL, the caller's memory.
static enum status transfer_in_one_job(struct transfer transfer, kiln_buffer *staging,
                                       struct error *error)
{
    kiln_buffer *buffer = transfer.buffer;
    kiln_job *job = kiln_job_create(buffer->object.client);
    for (uint64_t done = 0; transfer.size;) {
        size_t size = buffer->desc.texture ? chunk_size(&transfer) : transfer.size;
        if (transfer.kind == STEP_WRITE && staging) {
            kiln_job_copy(job, buffer, transfer.offset, staging, done, size);
        } else if (transfer.kind == STEP_WRITE) {
            kiln_job_write(job, buffer, transfer.offset, size, transfer.data + done);
        } else if (staging) {
            kiln_job_copy(job, staging, done, buffer, transfer.offset, size);
        } else {
            kiln_job_read(job, buffer, transfer.offset, size, transfer.data + done);
        }
        done += size;
        transfer.offset += size;
        transfer.size -= size;
    }
    return run_once(buffer->object.client, job, error);
}

// For more than one job may bring or take.
static enum status transfer_through_staging(struct transfer transfer, struct error *error)
{
    kiln_client *client = transfer.buffer->object.client;
    kiln_buffer *staging;
    kiln_status status =
        kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = transfer.size), &staging);
    if (status) {
        return error_set(error, (enum status)status,
                         "moving so much of a named buffer at once takes a temporary copy: %s",
                         kiln_message(client));
    }
    const struct transfer staged = {transfer.kind, staging, 0, transfer.size, transfer.data};
    if (transfer.kind == STEP_WRITE) {
        if (!transfer_in_chunks(staged, error)) {
            transfer_in_one_job(transfer, staging, error);
        }
    } else if (!transfer_in_one_job(transfer, staging, error)) {
        transfer_in_chunks(staged, error);
    }
    kiln_buffer_destroy(staging);
    return error->status;
}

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
    if (!buffer_is_named(transfer.buffer) || transfer.size == 0) {
        return transfer_in_chunks(transfer, error);
    }
    return transfer.size <= LIMIT_BULK_BYTES ? transfer_in_one_job(transfer, NULL, error)
                                             : transfer_through_staging(transfer, error);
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

static kiln_status touch(kiln_buffer *buffer, uint64_t size)
{
    if (!buffer) {
        return KILN_INVALID;
    }
    struct error error = {0};
    kiln_client *client = buffer->object.client;
    kiln_job *job = kiln_job_create(client);
    kiln_step_bind_range(kiln_job_builtin(job, "touch"), "to", buffer, 0, size);
    run_once(client, job, &error);
    return client_report(client, &error);
}

kiln_status kiln_buffer_sync(kiln_buffer *buffer)
{
    return touch(buffer, 0);
}

kiln_status kiln_buffer_touch(kiln_buffer *buffer)
{
    return touch(buffer, KILN_REST);
}

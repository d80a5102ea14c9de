// Turns a job into a request. A run of a prepared job allocates nothing and compares no string.
#include "client/lib/submit.h"

#include <inttypes.h>

#include "client/lib/client.h"
#include "client/lib/kernel.h"
#include "client/lib/mirror.h"
#include "client/lib/range.h"
#include "proto/protocol.h"

// `moved` is the bytes of the job's earlier steps of the same kind.
static enum status check_transfer(const kiln_step *step, uint64_t *moved, struct error *error)
{
    uint64_t size = range_size(step->arguments.items[0]);
    if (size > step->data_size) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "its range now has %" PRIu64 " bytes, and its data only %" PRIu64, size,
                         step->data_size);
    }
    if (size > LIMIT_BULK_BYTES - *moved) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "%" PRIu64 " bytes take the job past the %d that it may %s: use "
                         "kiln_buffer_%s or a shared buffer",
                         size, LIMIT_BULK_BYTES, step->op, step->op);
    }
    *moved += size;
    return STATUS_OK;
}

static enum status check_step(const kiln_step *step, uint64_t *written, uint64_t *read,
                              struct error *error)
{
    if (step->kernel && object_check(&step->kernel->object, error)) {
        return error->status;
    }
    for (size_t i = 0; i < step->arguments.count; i++) {
        const kiln_argument *argument = step->arguments.items[i];
        if (argument->kind == ARGUMENT_RANGE && range_check(argument, error)) {
            return error_within(error, "'%s'", argument->name);
        }
    }
    if (step->kind == STEP_WRITE || step->kind == STEP_READ) {
        return check_transfer(step, step->kind == STEP_WRITE ? written : read, error);
    }
    return STATUS_OK;
}

enum status submit_check(const kiln_job *job, struct error *error)
{
    if (job->mistake.status) {
        return error_set(error, job->mistake.status, "%s", job->mistake.message);
    }
    if (job->prepared && object_check(job->prepared, error)) {
        return error_within(error, "the prepared job");
    }
    uint64_t written = 0;
    uint64_t read = 0;
    for (size_t i = 0; i < job->steps.count; i++) {
        if (check_step(job->steps.items[i], &written, &read, error)) {
            return error_within(error, "step %zu (%s)", i, job->steps.items[i]->op);
        }
    }
    return STATUS_OK;
}

static void write_value(struct writer *writer, const kiln_argument *argument)
{
    writer_raw(writer, argument->value.bytes.items, argument->value.bytes.count);
}

static void write_step(struct writer *writer, const kiln_step *step)
{
    writer_map(writer, step->kernel ? 3 : 2);
    writer_field_string(writer, "op", step->op);
    if (step->kernel) {
        writer_field_uint(writer, "kernel", step->kernel->object.id);
    }
    writer_field_map(writer, "args", step->arguments.count);
    for (size_t i = 0; i < step->arguments.count; i++) {
        const kiln_argument *argument = step->arguments.items[i];
        writer_string(writer, argument->name);
        (argument->kind == ARGUMENT_RANGE ? range_write : write_value)(writer, argument);
    }
}

// The message of `prepare` if the job has an id, and else of `job`.
static void write_job(struct writer *writer, const kiln_job *job)
{
    writer_map(writer, job->prepared || job->deadline_us ? 3 : 2);
    if (job->prepared) {
        writer_field_uint(writer, "id", job->prepared->id);
    } else if (job->deadline_us) {
        writer_field_uint(writer, "deadline", job->deadline_us);
    }
    writer_field_bool(writer, "timed", job->timed);
    writer_field_array(writer, "steps", job->steps.count);
    for (size_t i = 0; i < job->steps.count; i++) {
        write_step(writer, job->steps.items[i]);
    }
}

void submit_write_changes(struct writer *writer, const kiln_job *job)
{
    writer_array(writer, job->changed.count * 3);
    for (size_t i = 0; i < job->changed.count; i++) {
        const kiln_argument *argument = job->changed.items[i];
        writer_uint(writer, argument->step->index);
        writer_uint(writer, argument->index);
        (argument->kind == ARGUMENT_RANGE ? range_write_change : write_value)(writer, argument);
    }
}

static void write_run(struct writer *writer, const kiln_job *job)
{
    writer_array(writer, job->deadline_us ? 3 : 2);
    writer_uint(writer, job->prepared->id);
    submit_write_changes(writer, job);
    if (job->deadline_us) {
        writer_uint(writer, job->deadline_us);
    }
}

void submit_hold_objects(struct request *request, const kiln_job *job)
{
    for (size_t i = 0; i < job->steps.count; i++) {
        const kiln_step *step = job->steps.items[i];
        if (step->kernel) {
            request_hold(request, &step->kernel->object);
        }
        for (size_t j = 0; j < step->arguments.count; j++) {
            if (step->arguments.items[j]->buffer) {
                request_hold(request, &step->arguments.items[j]->buffer->object);
            }
        }
    }
}

struct request *submit_begin(const kiln_job *job, void *receiver, bool lends, struct error *error)
{
    struct request *request =
        request_begin(job->client, job->prepared ? FRAME_RUN : FRAME_JOB, error);
    if (!request) {
        return NULL;
    }
    request->job_number = job->number;
    (job->prepared ? write_run : write_job)(request->writer, job);
    // The request takes all that it needs, so the job may change or go while the run is pending.
    submit_hold_objects(request, job);
    for (size_t i = 0; i < job->steps.count; i++) {
        const kiln_step *step = job->steps.items[i];
        if (step->kind == STEP_WRITE) {
            (lends ? request_lend : request_bulk)(request, step->data,
                                                  range_size(step->arguments.items[0]));
        } else if (step->kind == STEP_READ) {
            size_t size = range_size(step->arguments.items[0]);
            request_expect(request, (struct readback){step->data, step->receive, receiver, size});
        }
    }
    return request;
}

static enum status submit_job(kiln_job *job, kiln_done_fn *done, void *user, bool lends,
                              struct error *error)
{
    if (submit_check(job, error)) {
        return error->status;
    }
    void *receiver = done == waiter_done ? NULL : user; // a blocking call's waiter is ours alone
    if (mirror_is_needed(job)) {
        return mirror_submit(job, done, user, receiver, error);
    }
    struct request *request = submit_begin(job, receiver, lends, error);
    return request ? request_queue(request, done, user, error) : error->status;
}

enum status submit_awaited(kiln_job *job, struct waiter *waiter, bool lends, struct error *error)
{
    waiter->pending += submit_job(job, waiter_done, waiter, lends, error) == STATUS_OK;
    return error->status;
}

kiln_status kiln_job_submit(kiln_job *job, kiln_done_fn *done, void *user)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    struct error error = {0};
    if (!client_may_queue(job->client, &error)) {
        submit_job(job, done, user, false, &error);
    }
    return client_report(job->client, &error);
}

kiln_status kiln_job_run(kiln_job *job)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    kiln_client *client = job->client;
    struct error error = {0};
    struct waiter waiter = {.error = &error};
    if (!client_may_block(client, &error) &&
        !submit_awaited(job, &waiter, request_may_lend(&client->requests), &error)) {
        waiter_wait(client, &waiter, 0);
    }
    return client_report(client, &error);
}

static enum status prepare(kiln_job *job, struct error *error)
{
    job->prepared = object_create(job->client, sizeof *job->prepared, NULL, error);
    struct request *request =
        job->prepared ? request_begin(job->client, FRAME_PREPARE, error) : NULL;
    if (request) {
        request_create(request, job->prepared);
        write_job(request->writer, job);
        submit_hold_objects(request, job);
        request_call(request, error);
    }
    if (error->status) {
        object_release(job->prepared);
        job->prepared = NULL;
    }
    return error->status;
}

kiln_status kiln_job_prepare(kiln_job *job)
{
    if (!job) {
        return KILN_NO_MEMORY;
    }
    struct error error = {0};
    if (!client_may_block(job->client, &error) && !submit_check(job, &error) && !job->prepared) {
        prepare(job, &error);
    }
    return client_report(job->client, &error);
}

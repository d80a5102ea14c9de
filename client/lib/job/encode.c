// Checks a job, and writes it as a request. A run of a prepared job allocates nothing and compares
// no string.
#include "client/lib/job/encode.h"

#include <inttypes.h>

#include "client/lib/job/range.h"
#include "client/lib/job/record.h"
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

enum status encode_check(const kiln_job *job, struct error *error)
{
    if (job->error.status) {
        return error_set(error, job->error.status, "%s", job->error.message);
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
    if (argument->text.bytes.count) {
        writer_raw(writer, argument->text.bytes.items, argument->text.bytes.count);
    } else {
        numbers_write(writer, argument->numbers.items, argument->numbers.count);
    }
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

void encode_job(struct writer *writer, const kiln_job *job)
{
    writer_map(writer, 2U + (job->prepared || job->deadline_us) + job->profiled);
    if (job->prepared) {
        writer_field_uint(writer, "id", job->prepared->id);
    } else if (job->deadline_us) {
        writer_field_uint(writer, "deadline", job->deadline_us);
    }
    if (job->profiled) {
        writer_field_bool(writer, "profile", true);
    }
    writer_field_bool(writer, "timed", job->timed);
    writer_field_array(writer, "steps", job->steps.count);
    for (size_t i = 0; i < job->steps.count; i++) {
        write_step(writer, job->steps.items[i]);
    }
}

void encode_changes(struct writer *writer, const kiln_job *job)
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
    encode_changes(writer, job);
    if (job->deadline_us) {
        writer_uint(writer, job->deadline_us);
    }
}

void encode_hold_objects(struct request *request, const kiln_job *job)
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

struct request *encode_run(const kiln_job *job, void *receiver, bool borrows, struct error *error)
{
    enum frame_type type = job->prepared ? FRAME_RUN : FRAME_JOB;
    bool has_records = record_suits(job);
    struct request *request =
        request_begin(&job->client->requests, has_records ? FRAME_RUN_RECORD : type, error);
    if (!request) {
        return NULL;
    }
    request->job_number = job->number;
    if (has_records) {
        record_write_run(request->writer, job);
    } else {
        (job->prepared ? write_run : encode_job)(request->writer, job);
    }
    // The request copies what it needs, so a job may change or be destroyed while a run is pending.
    encode_hold_objects(request, job);
    for (size_t i = 0; i < job->steps.count; i++) {
        const kiln_step *step = job->steps.items[i];
        if (step->kind == STEP_WRITE) {
            (borrows ? request_borrow : request_bulk)(request, step->data,
                                                      range_size(step->arguments.items[0]));
        } else if (step->kind == STEP_READ) {
            size_t size = range_size(step->arguments.items[0]);
            request_expect(request, (struct readback){step->data, step->receive, receiver, size});
        }
    }
    return request;
}

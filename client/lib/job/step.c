// Adds steps to a job. Nothing here talks to the daemon.
#include <stdlib.h>

#include "client/lib/job/job.h"
#include "proto/protocol.h"

static kiln_step *add_step(kiln_job *job, enum step_kind kind, const char *op)
{
    if (!job || job->error.status) {
        return NULL;
    }
    if (job->prepared) {
        error_set(&job->error, STATUS_INVALID, "a prepared job cannot take another step");
        return NULL;
    }
    if (job->steps.count == LIMIT_JOB_STEPS) {
        error_set(&job->error, STATUS_OVER_LIMIT, "a job may have %d steps: split this one",
                  LIMIT_JOB_STEPS);
        return NULL;
    }
    size_t op_size = strlen(op) + 1;
    kiln_step *step = array_reserve(&job->steps, 1) ? calloc(1, sizeof *step + op_size) : NULL;
    if (!step) {
        error_no_memory(&job->error);
        return NULL;
    }
    step->job = job;
    step->index = job->steps.count;
    step->kind = kind;
    memcpy(step->op, op, op_size);
    job->steps.items[job->steps.count++] = step;
    return step;
}

// The caller's memory has a fixed size, so KILN_REST is worked out now, and moves do not change it.
static kiln_step *add_transfer(kiln_step *step, const char *name, kiln_buffer *buffer,
                               uint64_t offset, uint64_t size, void *data)
{
    if (!step || job_check_object(step->job, (struct object *)buffer, name) ||
        (size == KILN_REST && buffer_resolve(buffer, offset, &size, &step->job->error))) {
        return NULL;
    }
    if (size && !data) {
        error_set(&step->job->error, STATUS_INVALID, "the data of a %s is NULL", step->op);
        return NULL;
    }
    step->data = data;
    step->data_size = size;
    kiln_step_bind_range(step, name, buffer, offset, size);
    return step;
}

kiln_step *kiln_job_write(kiln_job *job, kiln_buffer *to, uint64_t offset, size_t size,
                          const void *data)
{
    return add_transfer(add_step(job, STEP_WRITE, "write"), "to", to, offset, size, (void *)data);
}

kiln_step *kiln_job_read(kiln_job *job, kiln_buffer *from, uint64_t offset, size_t size, void *data)
{
    return add_transfer(add_step(job, STEP_READ, "read"), "from", from, offset, size, data);
}

kiln_step *kiln_job_receive(kiln_job *job, kiln_buffer *from, uint64_t offset, uint64_t size,
                            kiln_data_fn *receive)
{
    kiln_step *step = add_step(job, STEP_READ, "read");
    if (!step) {
        return NULL;
    }
    if (!receive) {
        error_set(&job->error, STATUS_INVALID, "the function that receives a read is NULL");
    }
    step->receive = receive;
    step->data_size = UINT64_MAX;
    kiln_step_bind_range(step, "from", from, offset, size);
    return step;
}

kiln_step *kiln_job_fill(kiln_job *job, kiln_buffer *to, uint64_t offset, uint64_t size,
                         uint32_t value)
{
    kiln_step *step = add_step(job, STEP_FILL, "fill");
    kiln_step_bind_range(step, "to", to, offset, size);
    kiln_step_set(step, "value", KILN_UINT32, &value, 1);
    return step;
}

kiln_step *kiln_job_copy(kiln_job *job, kiln_buffer *to, uint64_t to_offset, kiln_buffer *from,
                         uint64_t from_offset, uint64_t size)
{
    kiln_step *step = add_step(job, STEP_COPY, "copy");
    kiln_step_bind_range(step, "from", from, from_offset, size);
    kiln_step_bind_range(step, "to", to, to_offset, size);
    return step;
}

kiln_step *kiln_job_generate_mips(kiln_job *job, kiln_buffer *texture)
{
    kiln_step *step = add_step(job, STEP_BUILTIN, "mips");
    kiln_step_bind(step, "texture", texture);
    return step;
}

static kiln_step *add_dispatch(kiln_job *job, kiln_kernel *kernel)
{
    kiln_step *step = add_step(job, STEP_DISPATCH, "dispatch");
    if (!step || job_check_object(job, (struct object *)kernel, "kernel")) {
        return NULL;
    }
    step->kernel = kernel;
    object_retain(&kernel->object);
    return step;
}

kiln_step *kiln_job_dispatch(kiln_job *job, kiln_kernel *kernel, kiln_unit unit, uint32_t x,
                             uint32_t y, uint32_t z)
{
    kiln_step *step = add_dispatch(job, kernel);
    if (step && unit != KILN_THREADS && unit != KILN_GROUPS) {
        error_set(&job->error, STATUS_INVALID, "%d is neither KILN_THREADS nor KILN_GROUPS",
                  (int)unit);
    }
    const uint32_t size[] = {x, y, z};
    kiln_step_set(step, unit == KILN_GROUPS ? "@groups" : "@threads", KILN_UINT32, size, 3);
    return step;
}

kiln_step *kiln_job_dispatch_indirect(kiln_job *job, kiln_kernel *kernel, kiln_buffer *counts,
                                      uint64_t offset)
{
    kiln_step *step = add_dispatch(job, kernel);
    kiln_step_bind_range(step, "@indirect", counts, offset, 3 * sizeof(uint32_t));
    return step;
}

kiln_step *kiln_job_builtin(kiln_job *job, const char *name)
{
    // Writes and reads carry bulk bytes, which only kiln_job_write and kiln_job_read set up.
    if (job && (!name || strcmp(name, "write") == 0 || strcmp(name, "read") == 0)) {
        error_set(&job->error, STATUS_INVALID, "'%s' is not a built-in", name ? name : "NULL");
        return NULL;
    }
    return add_step(job, STEP_BUILTIN, name);
}

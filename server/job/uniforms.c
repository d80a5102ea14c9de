// Gives a step's uniform block its memory.
#include "server/job/uniforms.h"

void uniforms_forget(struct context *context)
{
    object_release(context->uniforms.copy);
    context->uniforms.copy = NULL;
}

static bool is_repeat(struct context *context, const void *data, size_t size)
{
    struct recent_uniforms *recent = &context->uniforms;
    if (size > sizeof recent->bytes) {
        return false;
    }
    if (size == recent->size && memcmp(recent->bytes, data, size) == 0) {
        return true;
    }
    uniforms_forget(context);
    memset(mempcpy(recent->bytes, data, size), 0, sizeof recent->bytes - size);
    recent->size = size;
    return false;
}

struct range uniforms_place(struct job *job, const void *data, size_t size)
{
    struct recent_uniforms *recent = &job->context->uniforms;
    if (!is_repeat(job->context, data, size)) {
        return job_uniforms(job, data, size);
    }
    if (!recent->copy) {
        recent->copy = buffer_create_constant(job->device, recent->bytes, sizeof recent->bytes);
    }
    if (!recent->copy) {
        return job_uniforms(job, data, size);
    }
    return (struct range){recent->copy, 0, sizeof recent->bytes};
}

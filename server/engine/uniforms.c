// Gives a step's uniform block its memory.
#include "server/engine/uniforms.h"

void uniforms_forget(struct client *client)
{
    object_release((struct object *)client->uniforms.copy);
    client->uniforms.copy = NULL;
}

static bool is_repeat(struct client *client, const void *data, size_t size)
{
    struct recent_uniforms *recent = &client->uniforms;
    if (size > sizeof recent->bytes) {
        return false;
    }
    if (size == recent->size && memcmp(recent->bytes, data, size) == 0) {
        return true;
    }
    uniforms_forget(client);
    memset(mempcpy(recent->bytes, data, size), 0, sizeof recent->bytes - size);
    recent->size = size;
    return false;
}

struct range uniforms_place(struct job *job, const void *data, size_t size)
{
    struct recent_uniforms *recent = &job->client->uniforms;
    if (!is_repeat(job->client, data, size)) {
        return job_uniforms(job, data, size);
    }
    if (!recent->copy) {
        recent->copy =
            buffer_create_constant(job->client->engine, recent->bytes, sizeof recent->bytes);
    }
    if (!recent->copy) {
        return job_uniforms(job, data, size);
    }
    return (struct range){recent->copy, 0, sizeof recent->bytes};
}

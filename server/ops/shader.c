// The built-ins' shaders, whose pipelines are made when a job first needs them.
#include "server/ops/shader.h"

#include <stdlib.h>

#include "server/engine/program.h"

struct cached_variant {
    struct link link;
    struct variant variant;
    struct program program;
};

struct pipeline_task {
    struct chore chore;
    struct cached_variant *created;
};

_Static_assert(sizeof(struct variant) == sizeof((struct chore_key){0}.words),
               "a variant is its chore's key");

static void create_pipeline(struct chore *chore)
{
    struct cached_variant *created = calloc(1, sizeof *created);
    if (!created) {
        error_no_memory(&chore->error);
        return;
    }
    memcpy(&created->variant, chore->key.words, sizeof created->variant);
    const struct shader *shader = created->variant.shader;
    struct gpu_pipeline_desc desc = {
        .code = shader->code,
        .code_size = shader->code_size,
        .binding_count = shader->binding_count,
        .push_size = shader->push_size,
        .constants = created->variant.constants,
        .constant_count = SHADER_CONSTANTS,
        .full_subgroups = shader->uses_subgroups,
    };
    memcpy(desc.bindings, shader->bindings, sizeof shader->bindings);
    if (program_create(&created->program, chore->engine->gpu, &desc, &chore->error)) {
        free(created);
        return;
    }
    ((struct pipeline_task *)chore)->created = created;
}

static void cache_pipeline(struct chore *chore)
{
    struct cached_variant *created = ((struct pipeline_task *)chore)->created;
    if (created) {
        list_init(&created->link);
        list_append(&chore->engine->shaders, &created->link);
    }
    chore_end(chore);
}

static struct program *program_for(struct job *job, const struct variant *variant)
{
    struct engine *engine = job->client->engine;
    list_for_each (struct cached_variant, cached, &engine->shaders, link) {
        if (memcmp(&cached->variant, variant, sizeof *variant) == 0) {
            list_prepend(&engine->shaders, &cached->link);
            return &cached->program;
        }
    }
    struct chore_key key = {CHORE_SHADER};
    memcpy(key.words, variant, sizeof *variant);
    if (chore_join(job->requester, key, job->error)) {
        return NULL;
    }
    struct pipeline_task *pipeline_task = chore_create(engine, key, sizeof *pipeline_task);
    if (pipeline_task) {
        chore_run(&pipeline_task->chore, create_pipeline, cache_pipeline);
        chore_join(job->requester, key, job->error);
    } else {
        error_no_memory(job->error);
    }
    return NULL;
}

void shader_launch(struct job *job, struct variant variant, const struct use *uses,
                   const void *push, uint32_t groups_x, uint32_t groups_y)
{
    const struct launch launch = {
        .program = program_for(job, &variant),
        .uses = uses,
        .use_count = variant.shader->binding_count,
        .push = push,
        .push_size = variant.shader->push_size,
        .groups = {groups_x, groups_y, 1},
    };
    job_launch(job, &launch);
}

void shader_free_all(struct engine *engine)
{
    list_for_each (struct cached_variant, cached, &engine->shaders, link) {
        program_free(&cached->program);
        free(cached);
    }
}

// The built-ins' shaders, whose pipelines are made when a job first needs them.
#include "server/ops/shader.h"

#include <stdlib.h>

#include "server/engine/program.h"

struct ready_variant {
    struct link link;
    struct variant variant;
    struct program program;
};

struct making {
    struct chore chore;
    struct ready_variant *made;
};

_Static_assert(sizeof(struct variant) == sizeof((struct chore_key){0}.words),
               "a variant is its chore's key");

static void make(struct chore *chore)
{
    struct ready_variant *made = calloc(1, sizeof *made);
    if (!made) {
        error_no_memory(&chore->error);
        return;
    }
    memcpy(&made->variant, chore->key.words, sizeof made->variant);
    const struct shader *shader = made->variant.shader;
    struct gpu_pipeline_desc desc = {
        .code = shader->code,
        .code_size = shader->code_size,
        .binding_count = shader->binding_count,
        .push_size = shader->push_size,
        .constants = made->variant.constants,
        .constant_count = SHADER_CONSTANTS,
        .full_subgroups = shader->uses_subgroups,
    };
    memcpy(desc.bindings, shader->bindings, sizeof shader->bindings);
    if (program_create(&made->program, chore->engine->gpu, &desc, &chore->error)) {
        free(made);
        return;
    }
    ((struct making *)chore)->made = made;
}

static void after_making(struct chore *chore)
{
    struct ready_variant *made = ((struct making *)chore)->made;
    if (made) {
        list_init(&made->link);
        list_append(&chore->engine->shaders, &made->link);
    }
    chore_end(chore);
}

static struct program *program_for(struct job *job, const struct variant *variant)
{
    struct engine *engine = job->client->engine;
    list_for_each (struct ready_variant, ready, &engine->shaders, link) {
        if (memcmp(&ready->variant, variant, sizeof *variant) == 0) {
            list_prepend(&engine->shaders, &ready->link);
            return &ready->program;
        }
    }
    struct chore_key key = {CHORE_SHADER};
    memcpy(key.words, variant, sizeof *variant);
    if (chore_join(job->requester, key, job->error)) {
        return NULL;
    }
    struct making *making = chore_create(engine, key, sizeof *making);
    if (making) {
        chore_run(&making->chore, make, after_making);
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
    list_for_each (struct ready_variant, ready, &engine->shaders, link) {
        program_free(&ready->program);
        free(ready);
    }
}

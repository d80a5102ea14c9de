// The built-ins' shaders, whose pipelines are made when a job first needs them.
#include "server/ops/shader.h"

#include <stdlib.h>

#include "server/resource/program.h"

struct cached_variant {
    struct link link;
    struct variant variant;
    struct program program;
};

struct pipeline_task {
    struct task task;
    struct device *device;
    struct cached_variant *created;
};

_Static_assert(sizeof(struct variant) == sizeof((struct task_key){0}.words),
               "a variant is its task's key");

static void create_pipeline(struct task *task)
{
    struct cached_variant *created = calloc(1, sizeof *created);
    if (!created) {
        error_no_memory(&task->error);
        return;
    }
    memcpy(&created->variant, task->key.words, sizeof created->variant);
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
    if (program_create(&created->program, ((struct pipeline_task *)task)->device->gpu, &desc,
                       &task->error)) {
        free(created);
        return;
    }
    ((struct pipeline_task *)task)->created = created;
}

static void cache_pipeline(struct task *task)
{
    struct cached_variant *created = ((struct pipeline_task *)task)->created;
    if (created) {
        list_init(&created->link);
        list_append(&((struct pipeline_task *)task)->device->builtin_programs, &created->link);
    }
    task_end(task);
}

static struct program *program_for(struct job *job, const struct variant *variant)
{
    struct device *device = job->device;
    list_for_each (struct cached_variant, cached, &device->builtin_programs, link) {
        if (memcmp(&cached->variant, variant, sizeof *variant) == 0) {
            list_prepend(&device->builtin_programs, &cached->link);
            return &cached->program;
        }
    }
    struct task_key key = {"shader"};
    memcpy(key.words, variant, sizeof *variant);
    struct pipeline_task *work = task_require(job->waiter, key, sizeof *work, job->error);
    if (work) {
        work->device = device;
        task_run(&work->task, create_pipeline, cache_pipeline);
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

void shader_launch_indirect(struct job *job, struct variant variant, const struct use *uses,
                            const void *push)
{
    const struct launch launch = {
        .program = program_for(job, &variant),
        .uses = uses,
        .use_count = variant.shader->binding_count + 1,
        .push = push,
        .push_size = variant.shader->push_size,
        .indirect = true,
    };
    job_launch(job, &launch);
}

void shader_free_all(struct device *device)
{
    list_for_each (struct cached_variant, cached, &device->builtin_programs, link) {
        program_free(&cached->program);
        free(cached);
    }
}

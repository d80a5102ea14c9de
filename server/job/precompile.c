// The task that has a CPU device's driver compile a client's kernel before its first dispatch.
#include "server/job/precompile.h"

#include "server/resource/kernel.h"

struct precompilation {
    struct task task;
    const struct gpu *gpu;
    struct kernel *kernel;
    struct gpu_stand_in bindings[LIMIT_KERNEL_RESOURCES];
};

static void work(struct task *task)
{
    const struct precompilation *precompilation = (struct precompilation *)task;
    gpu_precompile(precompilation->gpu, &precompilation->kernel->program.desc,
                   precompilation->bindings);
}

static void finish(struct task *task)
{
    struct kernel *kernel = ((struct precompilation *)task)->kernel;
    kernel->needs_precompiling = false;
    object_release(kernel);
    task_end(task);
}

enum status precompile_require(struct job *job, struct kernel *kernel, const struct use *uses)
{
    if (!kernel->needs_precompiling) {
        return job->error->status;
    }
    struct precompilation *precompilation =
        task_require(job->waiter, (struct task_key){"machine", {(uintptr_t)kernel}},
                     sizeof *precompilation, job->error);
    if (precompilation) {
        precompilation->gpu = job->device->gpu;
        precompilation->kernel = object_retain(kernel);
        precompilation->task.suspect = context_kernel_use(job->context, kernel->fingerprint);
        for (uint32_t i = 0; i < kernel->interface.resource_count; i++) {
            precompilation->bindings[i].view = uses[i].view;
            if (uses[i].texture) {
                precompilation->bindings[i].image = uses[i].texture->desc;
            }
        }
        task_run(&precompilation->task, work, finish);
    }
    return job->error->status;
}

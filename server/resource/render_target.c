// Makes a texture's render target, in a task.
#include "server/resource/render_target.h"

struct target_task {
    struct task task;
    struct gpu_render_target_desc desc;
    struct resource *texture;
    uint64_t size;
    struct gpu_render_target *made;
};

static void create(struct task *task)
{
    struct target_task *work = (struct target_task *)task;
    gpu_render_target_create(work->texture->device->gpu, &work->desc, &work->made, &task->error);
}

static void attach(struct task *task)
{
    struct target_task *work = (struct target_task *)task;
    struct resource *texture = work->texture;
    if (work->made) {
        texture->dedicated->render_target = work->made;
        resource_charge(texture, texture->account, texture->charge + work->size);
    }
    object_release(texture);
    task_end(task);
}

enum status render_target_require(struct texture *texture,
                                  const struct gpu_render_target_desc *desc, struct waiter *waiter,
                                  struct error *error)
{
    struct resource *resource = &texture->resource;
    uint64_t depth_bytes = sizeof(float) * texture->desc.extent[0] * texture->desc.extent[1];
    uint64_t size =
        (texture_mip_offset(&texture->desc, 1) + depth_bytes) * resource->device->info->samples;
    if (resource->dedicated->render_target || account_check(resource->account, size, error)) {
        return error->status;
    }
    struct task_key key = {"target", {(uintptr_t)texture}};
    struct target_task *work = task_require(waiter, key, sizeof *work, error);
    if (work) {
        work->desc = *desc;
        work->desc.target = texture->desc;
        work->texture = object_retain(resource);
        work->size = size;
        task_run(&work->task, create, attach);
    }
    return error->status;
}

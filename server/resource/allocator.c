// Gets memory from the driver, and gives it back, without blocking the loop.
#include "server/resource/allocator.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/memfd.h"
#include "server/base/arithmetic.h"

// ---- Slabs

struct slab_task {
    struct task task;
    struct device *device;
    enum gpu_place place;
    uint64_t size; // of the request that the new slab must serve, or 0 to make none
    struct link evicted;
    struct slab *slab;
};

static void replace_slabs(struct task *task)
{
    struct slab_task *work = (struct slab_task *)task;
    slab_destroy_all(&work->evicted);
    if (work->size) {
        slab_create(work->device->gpu, work->place, work->size, &work->slab, &task->error);
    }
}

static void add_slab(struct task *task)
{
    struct slab_task *work = (struct slab_task *)task;
    struct pool *pool = &work->device->pool;
    if (work->slab) {
        pool_add(pool, work->slab);
    } else if (pool->spare_count) {
        // Spare slabs of other sizes may be what fills the device.
        task->error.status = STATUS_OK;
        pool_evict(pool, true, &work->evicted);
        task_run(task, replace_slabs, add_slab);
        return;
    }
    error_within(&task->error, "%" PRIu64 " bytes", work->size);
    task_end(task);
}

enum status allocator_take(struct device *device, struct waiter *waiter, enum gpu_place place,
                           uint64_t size, struct slot *slot, struct error *error)
{
    if (size > device->info->largest_block) {
        return error_set(error, STATUS_NO_MEMORY,
                         "%" PRIu64 " bytes is more memory than the device gives in one piece "
                         "(%" PRIu64 ")",
                         size, device->info->largest_block);
    }
    if (pool_take(&device->pool, place, size, slot)) {
        return STATUS_OK;
    }
    // Buffers over 2 MiB have a slab each, and smaller requests still find one when those have run
    // out.
    uint64_t kept = device->most_allocations / (size > (2 << 20) ? 8 : 16);
    if (device->allocations + device->pool.slab_count + kept >= device->most_allocations) {
        return error_set(error, STATUS_NO_MEMORY,
                         "the device is near its limit of %" PRIu64
                         " allocations: use fewer and larger buffers",
                         device->most_allocations);
    }
    struct task_key key = {"slab", {place, pool_slot_size(size)}};
    struct slab_task *work = task_require(waiter, key, sizeof *work, error);
    if (work) {
        work->device = device;
        work->place = place;
        work->size = larger(size, 1);
        list_init(&work->evicted);
        // A CPU device would take the machine's last page sooner than fail, so evict beforehand.
        if (device->pool.size + size > device->info->memory) {
            pool_evict(&device->pool, true, &work->evicted);
        }
        task_run(&work->task, replace_slabs, add_slab);
    }
    return error->status;
}

void allocator_trim(struct device *device)
{
    struct slab_task *work = task_create(&device->tasks, (struct task_key){"trim"}, sizeof *work);
    if (work) {
        list_init(&work->evicted);
        pool_evict(&device->pool, false, &work->evicted);
        task_run(&work->task, replace_slabs, task_end);
    }
}

// ---- Dedicated allocations

struct dedicated_task {
    struct task task;
    struct dedicated *dedicated;
    int memfd;
    uint64_t size;
    struct gpu_image_desc image;
};

static void free_dedicated(struct dedicated *dedicated)
{
    gpu_block_destroy(dedicated->block);
    gpu_image_destroy(dedicated->image);
    gpu_render_target_destroy(dedicated->render_target);
    free(dedicated);
}

static void deallocate(struct task *task)
{
    free_dedicated(((struct dedicated_task *)task)->dedicated);
}

static void destroy(struct object *object)
{
    struct dedicated *dedicated = (struct dedicated *)object;
    struct dedicated_task *work =
        task_create(&dedicated->device->tasks, (struct task_key){"free"}, sizeof *work);
    if (work) {
        work->dedicated = dedicated;
        task_run(&work->task, deallocate, task_end);
    } else {
        free_dedicated(dedicated);
    }
}

static void allocate(struct task *task)
{
    struct dedicated_task *work = (struct dedicated_task *)task;
    struct gpu *gpu = work->dedicated->device->gpu;
    if (work->image.kind) {
        gpu_image_create(gpu, &work->image, &work->dedicated->image, &task->error);
    } else if (work->memfd < 0) {
        gpu_block_create_exportable(gpu, work->size, &work->dedicated->block, &task->error);
    } else {
        gpu_block_import(gpu, work->memfd, work->size, &work->dedicated->block, &task->error);
        close(work->memfd);
    }
}

static void hand_over(struct task *task)
{
    struct dedicated *dedicated = ((struct dedicated_task *)task)->dedicated;
    struct waiter *waiter = list_first(&task->waiters, struct waiter, link);
    if (waiter && !task->error.status) {
        waiter->result = &dedicated->object;
    } else {
        object_release(dedicated);
    }
    task_end(task);
}

// NULL when out of memory. Otherwise the caller says what to allocate, and runs the task.
static struct dedicated_task *create_task(struct device *device, struct waiter *waiter,
                                          struct error *error)
{
    struct dedicated *dedicated = malloc(sizeof *dedicated);
    if (!dedicated) {
        error_no_memory(error);
        return NULL;
    }
    *dedicated = (struct dedicated){{OBJECT_INTERNAL, 1, destroy}, device};
    struct task_key key = {"alloc", {(uintptr_t)dedicated}};
    struct dedicated_task *work = task_require(waiter, key, sizeof *work, error);
    if (work) {
        work->dedicated = dedicated;
    } else {
        free(dedicated);
    }
    return work;
}

struct dedicated *allocator_image(struct device *device, struct waiter *waiter,
                                  const struct gpu_image_desc *desc, struct error *error)
{
    struct dedicated_task *work = waiter->result ? NULL : create_task(device, waiter, error);
    if (work) {
        work->image = *desc;
        task_run(&work->task, allocate, hand_over);
    }
    return object_retain(waiter->result);
}

struct dedicated *allocator_exportable(struct device *device, struct waiter *waiter, uint64_t size,
                                       struct error *error)
{
    struct dedicated_task *work = waiter->result ? NULL : create_task(device, waiter, error);
    if (work) {
        work->memfd = -1;
        work->size = size;
        task_run(&work->task, allocate, hand_over);
    }
    return object_retain(waiter->result);
}

struct dedicated *allocator_import(struct device *device, struct waiter *waiter, int memfd,
                                   uint64_t size, struct error *error)
{
    if (!device->info->can_import) {
        error_set(error, STATUS_UNSUPPORTED, "this daemon does not take shared memory");
    }
    size = round_up(size, GPU_IMPORT_ALIGNMENT);
    if (waiter->result || error->status || memfd_check(memfd, size, error)) {
        return object_retain(waiter->result);
    }
    // The task may outlive the connection, and so the frame's own descriptor.
    int copy = fcntl(memfd, F_DUPFD_CLOEXEC, 0);
    struct dedicated_task *work = copy < 0 ? NULL : create_task(device, waiter, error);
    if (work) {
        work->memfd = copy;
        work->size = size;
        task_run(&work->task, allocate, hand_over);
    } else if (copy < 0) {
        error_errno(error, STATUS_SYSTEM, "cannot keep the shared memory");
    } else {
        close(copy);
    }
    return NULL;
}

// Keeps the engine off the core that serves its GPU's interrupts.
#include "server/daemon/affinity.h"

// Between two looks, at least so many batches finish, and so much time passes. More of either would
// leave the engine longer on a core that the interrupts have moved to.
enum {
    LOOK_BATCHES = 256,
    LOOK_MS = 500,
};

struct look {
    struct task task;
    struct affinity *affinity;
    const struct scheduler *scheduler;
};

static void read_counts(struct task *task)
{
    const struct look *look = container_of(task, struct look, task);
    interrupts_look(&look->affinity->interrupts, "/sys",
                    look->scheduler->desc.device->info->pci_address);
}

static void move(struct task *task)
{
    const struct look *look = container_of(task, struct look, task);
    interrupts_avoid(&look->affinity->interrupts);
    look->affinity->after_batches = look->scheduler->batches_finished + LOOK_BATCHES;
    look->affinity->after_ms = uv_now(task->tasks->loop) + LOOK_MS;
    task_end(task);
}

void affinity_tend(struct affinity *affinity, const struct scheduler *scheduler)
{
    struct device *device = scheduler->desc.device;
    if (!scheduler->desc.polls || !device->info->pci_address[0] ||
        scheduler->batches_finished <= affinity->after_batches ||
        uv_now(device->tasks.loop) < affinity->after_ms) {
        return;
    }
    struct look *look = task_create(&device->tasks, (struct task_key){"irqs"}, sizeof *look);
    if (look) {
        look->affinity = affinity;
        look->scheduler = scheduler;
        affinity->after_ms = UINT64_MAX;
        task_run(&look->task, read_counts, move);
    }
}

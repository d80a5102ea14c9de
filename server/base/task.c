// Asynchronous tasks, on libuv's thread pool.
#include "server/base/task.h"

#include <stdlib.h>

static _Thread_local const struct task *working_on;

void waiter_init(struct waiter *waiter, struct tasks *tasks, void (*resume)(struct waiter *waiter))
{
    waiter->tasks = tasks;
    waiter->resume = resume;
    list_init(&waiter->link);
}

void waiter_reset(struct waiter *waiter)
{
    list_remove(&waiter->link);
    waiter->failure.status = STATUS_OK;
    waiter->fulfilled = false;
    object_release(waiter->result);
    waiter->result = NULL;
}

enum status task_busy(struct error *error)
{
    return error_set(error, STATUS_BUSY, "waiting");
}

static enum status wait_for(struct waiter *waiter, const struct task_key *key, bool follows,
                            struct error *error)
{
    list_for_each (struct task, task, &waiter->tasks->running, link) {
        if (!error->status && memcmp(&task->key, key, sizeof *key) == 0) {
            list_append(follows ? &task->followers : &task->waiters, &waiter->link);
            return task_busy(error);
        }
    }
    return error->status;
}

enum status task_join(struct waiter *waiter, struct task_key key, struct error *error)
{
    return wait_for(waiter, &key, false, error);
}

enum status task_follow(struct waiter *waiter, struct task_key key, struct error *error)
{
    return wait_for(waiter, &key, true, error);
}

void *task_create(struct tasks *tasks, struct task_key key, size_t size)
{
    struct task *task = calloc(1, size);
    if (task) {
        task->tasks = tasks;
        task->key = key;
        list_init(&task->waiters);
        list_init(&task->followers);
        list_init(&task->link);
        list_append(&tasks->running, &task->link);
    }
    return task;
}

void *task_require(struct waiter *waiter, struct task_key key, size_t size, struct error *error)
{
    if (task_join(waiter, key, error)) {
        return NULL;
    }
    struct task *task = task_create(waiter->tasks, key, size);
    if (task) {
        task_join(waiter, key, error);
    } else {
        error_no_memory(error);
    }
    return task;
}

static void on_work(uv_work_t *request)
{
    struct task *task = container_of(request, struct task, request);
    working_on = task;
    task->work(task);
    working_on = NULL;
}

static void on_worked(uv_work_t *request, int status)
{
    (void)status;
    struct task *task = container_of(request, struct task, request);
    task->after(task);
}

void task_run(struct task *task, task_fn *work, task_fn *after)
{
    task->work = work;
    task->after = after;
    uv_queue_work(task->tasks->loop, &task->request, on_work, on_worked);
}

void task_end(struct task *task)
{
    // First, so that the waiters that are resumed cannot join it again.
    list_remove(&task->link);
    list_for_each (struct waiter, waiter, &task->waiters, link) {
        list_remove(&waiter->link);
        waiter->failure = task->error;
        waiter->fulfilled = task->fulfils && !task->error.status;
        waiter->resume(waiter);
    }
    list_for_each (struct waiter, waiter, &task->followers, link) {
        list_remove(&waiter->link);
        waiter->resume(waiter);
    }
    free(task);
}

const struct task *task_of_this_thread(void)
{
    return working_on;
}

bool tasks_use_disk(const struct tasks *tasks)
{
    list_for_each (struct task, task, &tasks->running, link) {
        if (task->uses_disk) {
            return true;
        }
    }
    return false;
}

// Asynchronous tasks: work that would block the loop, such as allocating, compiling and saving.
//
// A request that lacks something starts a task to provide it, or joins an equal one that is under
// way, and returns STATUS_BUSY. Its connection pauses. When the task ends, the request is tried
// again from the top, or refused if the task failed.
#pragma once

#include <uv.h>

#include "server/base/list.h"
#include "server/base/object.h"
#include "server/base/quarantine.h"

struct tasks {
    uv_loop_t *loop;
    struct link running;
};

// Whatever may have to wait for a task, such as a client's current request, or a stream.
struct waiter {
    struct tasks *tasks;
    struct link link;
    struct error failure;  // of the task
    bool fulfilled;        // the task did all that was asked, so there is nothing to try again
    struct object *result; // what the task made for this waiter alone
    void (*resume)(struct waiter *waiter);
};

void waiter_init(struct waiter *waiter, struct tasks *tasks, void (*resume)(struct waiter *waiter));

// Stops waiting, and forgets what earlier tasks left.
void waiter_reset(struct waiter *waiter);

static inline bool waiter_is_waiting(const struct waiter *waiter)
{
    return !list_is_empty(&waiter->link);
}

// Tasks with equal keys provide the same thing.
struct task_key {
    char kind[8];
    uint64_t words[8];
};

struct task;
typedef void task_fn(struct task *task);

struct task {
    struct link link;
    struct tasks *tasks;
    struct task_key key;
    struct link waiters;       // they share its outcome
    struct link followers;     // they only wait for it to end
    bool fulfils;              // its success completes its waiters' requests
    bool uses_disk;            // the daemon finishes it before stopping
    struct kernel_use suspect; // the kernel at fault if the work crashes
    struct error error;
    uv_work_t request;
    task_fn *work;
    task_fn *after;
};

// Returns STATUS_BUSY, which has the current request tried again when its waiter is resumed.
enum status task_busy(struct error *error);

// If a task with this key is under way, makes the waiter wait for it, and returns STATUS_BUSY.
enum status task_join(struct waiter *waiter, struct task_key key, struct error *error);

// The same, for a waiter that is tried again whether or not the task succeeds.
enum status task_follow(struct waiter *waiter, struct task_key key, struct error *error);

// Allocates `size` zeroed bytes that start with a task. NULL when out of memory.
void *task_create(struct tasks *tasks, struct task_key key, size_t size);

// Joins the task with this key. If there is none, also creates it and returns it, for the caller
// to fill in and run. Either way `error` is set, normally to STATUS_BUSY.
void *task_require(struct waiter *waiter, struct task_key key, size_t size, struct error *error);

// Calls `work` on another thread, and then `after` on the loop.
void task_run(struct task *task, task_fn *work, task_fn *after);

// Resumes the waiters, and frees the task.
void task_end(struct task *task);

// The task whose work the calling thread is doing, or NULL.
const struct task *task_of_this_thread(void);

bool tasks_use_disk(const struct tasks *tasks);

// A thread that sleeps on a timeline semaphore, so that the engine's loop need not.
#include <errno.h>
#include <stdlib.h>

#include "server/gpu/private.h"

struct waiter {
    VkDevice device;
    VkSemaphore timeline;
    void (*wake)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t wanted; // under the lock, as is `stopping`
    bool stopping;
};

// Returns the next value to wait for, or 0 when it is time to stop.
static uint64_t next_value(struct waiter *waiter, uint64_t reached)
{
    pthread_mutex_lock(&waiter->lock);
    while (waiter->wanted == reached && !waiter->stopping) {
        pthread_cond_wait(&waiter->changed, &waiter->lock);
    }
    uint64_t value = waiter->stopping ? 0 : waiter->wanted;
    pthread_mutex_unlock(&waiter->lock);
    return value;
}

static void *run(void *argument)
{
    struct waiter *waiter = argument;
    for (uint64_t value = next_value(waiter, 0); value; value = next_value(waiter, value)) {
        const VkSemaphoreWaitInfo wait = {
            .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
            .semaphoreCount = 1,
            .pSemaphores = &waiter->timeline,
            .pValues = &value,
        };
        // The loop reads the semaphore itself, and so learns of success and failure alike.
        vkWaitSemaphores(waiter->device, &wait, UINT64_MAX);
        waiter->wake(waiter->context);
    }
    return NULL;
}

enum status waiter_create(VkDevice device, VkSemaphore timeline, void (*wake)(void *context),
                          void *context, struct waiter **result, struct error *error)
{
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        return error_no_memory(error);
    }
    *waiter = (struct waiter){
        .device = device,
        .timeline = timeline,
        .wake = wake,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    errno = pthread_create(&waiter->thread, NULL, run, waiter);
    if (errno) {
        error_errno(error, STATUS_SYSTEM, "cannot start a thread");
        free(waiter);
        return error->status;
    }
    *result = waiter;
    return STATUS_OK;
}

void waiter_destroy(struct waiter *waiter)
{
    if (!waiter) {
        return;
    }
    pthread_mutex_lock(&waiter->lock);
    waiter->stopping = true;
    pthread_cond_signal(&waiter->changed);
    pthread_mutex_unlock(&waiter->lock);
    pthread_join(waiter->thread, NULL);
    free(waiter);
}

void waiter_watch(struct waiter *waiter, uint64_t value)
{
    pthread_mutex_lock(&waiter->lock);
    if (value > waiter->wanted) {
        waiter->wanted = value;
        pthread_cond_signal(&waiter->changed);
    }
    pthread_mutex_unlock(&waiter->lock);
}

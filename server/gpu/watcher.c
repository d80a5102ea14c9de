// A thread that sleeps on a timeline semaphore, so that the engine's loop need not.
#include <errno.h>
#include <stdlib.h>

#include "server/gpu/private.h"

struct watcher {
    VkDevice device;
    void (*wake)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VkSemaphore timeline; // under the lock, as are the next two
    uint64_t wanted;
    bool stopping;
};

// Returns the next value to wait for, or 0 when it is time to stop.
static uint64_t next_value(struct watcher *watcher, uint64_t reached, VkSemaphore *timeline)
{
    pthread_mutex_lock(&watcher->lock);
    while (watcher->wanted == reached && !watcher->stopping) {
        pthread_cond_wait(&watcher->changed, &watcher->lock);
    }
    uint64_t value = watcher->stopping ? 0 : watcher->wanted;
    *timeline = watcher->timeline;
    pthread_mutex_unlock(&watcher->lock);
    return value;
}

static void *run(void *argument)
{
    struct watcher *watcher = argument;
    VkSemaphore timeline;
    for (uint64_t value = 0; (value = next_value(watcher, value, &timeline));) {
        const VkSemaphoreWaitInfo wait = {
            .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
            .semaphoreCount = 1,
            .pSemaphores = &timeline,
            .pValues = &value,
        };
        // The loop reads the semaphore itself, and so learns of success and failure alike.
        vkWaitSemaphores(watcher->device, &wait, UINT64_MAX);
        watcher->wake(watcher->context);
    }
    return NULL;
}

enum status watcher_create(VkDevice device, void (*wake)(void *context), void *context,
                           struct watcher **result, struct error *error)
{
    struct watcher *watcher = malloc(sizeof *watcher);
    if (!watcher) {
        return error_no_memory(error);
    }
    *watcher = (struct watcher){
        .device = device,
        .wake = wake,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    errno = pthread_create(&watcher->thread, NULL, run, watcher);
    if (errno) {
        error_errno(error, STATUS_SYSTEM, "cannot start a thread");
        free(watcher);
        return error->status;
    }
    *result = watcher;
    return STATUS_OK;
}

void watcher_destroy(struct watcher *watcher)
{
    if (!watcher) {
        return;
    }
    pthread_mutex_lock(&watcher->lock);
    watcher->stopping = true;
    pthread_cond_signal(&watcher->changed);
    pthread_mutex_unlock(&watcher->lock);
    pthread_join(watcher->thread, NULL);
    free(watcher);
}

void watcher_watch(struct watcher *watcher, VkSemaphore timeline, uint64_t value)
{
    pthread_mutex_lock(&watcher->lock);
    if (value > watcher->wanted) {
        watcher->timeline = timeline;
        watcher->wanted = value;
        pthread_cond_signal(&watcher->changed);
    }
    pthread_mutex_unlock(&watcher->lock);
}

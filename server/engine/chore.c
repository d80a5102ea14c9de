// Work that would block the loop.
#include "server/engine/chore.h"

#include <stdlib.h>

#include "server/engine/client.h"

void requester_init(struct requester *requester, struct engine *engine,
                    void (*resume)(struct requester *requester))
{
    requester->engine = engine;
    requester->resume = resume;
    list_init(&requester->link);
}

enum status chore_join(struct requester *requester, struct chore_key key, struct error *error)
{
    list_for_each (struct chore, chore, &requester->engine->chores, link) {
        if (!error->status && memcmp(&chore->key, &key, sizeof key) == 0) {
            list_append(&chore->waiters, &requester->link);
            return client_wait(error);
        }
    }
    return error->status;
}

void *chore_create(struct engine *engine, struct chore_key key, size_t size)
{
    struct chore *chore = calloc(1, size);
    if (chore) {
        chore->engine = engine;
        chore->key = key;
        list_init(&chore->waiters);
        list_init(&chore->link);
        list_append(&engine->chores, &chore->link);
    }
    return chore;
}

static void on_work(uv_work_t *request)
{
    struct chore *chore = container_of(request, struct chore, request);
    chore->work(chore);
}

static void on_worked(uv_work_t *request, int status)
{
    (void)status;
    struct chore *chore = container_of(request, struct chore, request);
    chore->after(chore);
}

void chore_run(struct chore *chore, chore_fn *work, chore_fn *after)
{
    chore->work = work;
    chore->after = after;
    uv_queue_work(&chore->engine->loop, &chore->request, on_work, on_worked);
}

void chore_end(struct chore *chore)
{
    list_for_each (struct requester, requester, &chore->waiters, link) {
        list_remove(&requester->link);
        requester->refusal = chore->error;
        requester->resume(requester);
    }
    list_remove(&chore->link);
    free(chore);
}

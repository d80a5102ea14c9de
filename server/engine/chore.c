// Work that would block the loop.
#include "server/engine/chore.h"

#include <stdlib.h>

#include "server/engine/client.h"

static _Thread_local const struct chore *working_on;

void requester_init(struct requester *requester, struct engine *engine,
                    void (*resume)(struct requester *requester))
{
    requester->engine = engine;
    requester->resume = resume;
    list_init(&requester->link);
}

static struct chore *find(struct engine *engine, const struct chore_key *key)
{
    list_for_each (struct chore, chore, &engine->chores, link) {
        if (memcmp(&chore->key, key, sizeof *key) == 0) {
            return chore;
        }
    }
    return NULL;
}

enum status chore_join(struct requester *requester, struct chore_key key, struct error *error)
{
    struct chore *chore = error->status ? NULL : find(requester->engine, &key);
    if (chore) {
        list_append(&chore->waiters, &requester->link);
        client_wait(error);
    }
    return error->status;
}

enum status chore_follow(struct requester *requester, struct chore_key key, struct error *error)
{
    struct chore *chore = error->status ? NULL : find(requester->engine, &key);
    if (chore) {
        list_append(&chore->followers, &requester->link);
        client_wait(error);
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
        list_init(&chore->followers);
        list_init(&chore->link);
        list_append(&engine->chores, &chore->link);
    }
    return chore;
}

static void on_work(uv_work_t *request)
{
    struct chore *chore = container_of(request, struct chore, request);
    working_on = chore;
    chore->work(chore);
    working_on = NULL;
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
    // First, so that those who are resumed cannot join it again.
    list_remove(&chore->link);
    list_for_each (struct requester, requester, &chore->waiters, link) {
        list_remove(&requester->link);
        requester->refusal = chore->error;
        requester->fulfilled = chore->fulfils && !chore->error.status;
        requester->resume(requester);
    }
    list_for_each (struct requester, requester, &chore->followers, link) {
        list_remove(&requester->link);
        requester->resume(requester);
    }
    free(chore);
}

const struct chore *chore_of_this_thread(void)
{
    return working_on;
}

bool chore_any_on_disk(const struct engine *engine)
{
    list_for_each (struct chore, chore, &engine->chores, link) {
        uint64_t kind = chore->key.kind;
        if (kind == CHORE_NAME || kind == CHORE_SAVE || kind == CHORE_TOKENS) {
            return true;
        }
    }
    return false;
}

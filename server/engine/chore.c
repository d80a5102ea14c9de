// Work that would block the loop.
#include "server/engine/chore.h"

#include <stdlib.h>

#include "server/engine/client.h"

enum status chore_join(struct client *client, struct chore_key key, struct error *error)
{
    list_for_each (struct chore, chore, &client->engine->chores, link) {
        if (!error->status && memcmp(&chore->key, &key, sizeof key) == 0) {
            list_append(&chore->waiters, &client->chore_link);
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
    list_for_each (struct client, client, &chore->waiters, chore_link) {
        list_remove(&client->chore_link);
        client->refusal = chore->error;
        connection_resume(&client->connection);
    }
    list_remove(&chore->link);
    free(chore);
}

// Changes to the catalog.
#include "server/named/change.h"

#include <stdlib.h>

#include "server/engine/delivery.h"
#include "server/engine/errand.h"
#include "server/named/durable.h"
#include "server/named/vault.h"

struct change {
    struct commit commit;
    enum {
        CHANGE_PUBLISH,
        CHANGE_REMOVE,
        CHANGE_SHARE
    } kind;
    struct client *client; // kept alive for its account, which the buffer is charged to so far
    struct named *named;
    struct buffer *buffer;
    struct job *snapshot; // keeps `data`, if that is a buffer's
    const void *data;
    struct grants grants;
    struct writer label;
};

static void gather(struct commit *commit)
{
    struct change *change = (struct change *)commit;
    const struct named *named = change->named;
    bool stays = named->durable && change->kind != CHANGE_REMOVE;
    if (stays) {
        vault_write_label(named, &change->grants, &change->label);
    }
    vault_put_label(commit, &named->place, stays ? &change->label : NULL);
    if (change->kind != CHANGE_SHARE) {
        vault_put_data(commit, &named->place, stays ? change->data : NULL, named->size);
    }
}

static void apply(struct change *change)
{
    struct named *named = change->named;
    if (change->kind == CHANGE_REMOVE) {
        catalog_remove(named);
        return;
    }
    struct grants old = named->grants;
    named->grants = change->grants;
    change->grants = old;
    if (change->kind == CHANGE_PUBLISH) {
        catalog_add(named);
        named_hold(named, change->buffer);
    }
}

static void conclude(struct commit *commit)
{
    struct change *change = (struct change *)commit;
    const struct place *place = &change->named->place;
    if (!error_within(&commit->chore.error, "%s '%s' stays as it was",
                      object_kind_name(place->kind), place->name)) {
        apply(change);
    }
    place->owner->reserved -= change->kind == CHANGE_PUBLISH;
    if (change->snapshot) {
        delivery_release(change->snapshot);
    }
    free(change->grants.items);
    writer_free(&change->label);
    object_release((struct object *)change->buffer);
    object_release(&change->named->object);
    client_release(change->client);
}

static void end_without_disk(struct change *change)
{
    conclude(&change->commit);
    chore_end(&change->commit.chore);
}

static struct change *create(struct client *client, struct named *named, int kind,
                             struct error *error)
{
    struct change *change =
        chore_create(client->engine, catalog_key(&named->place), sizeof *change);
    if (!change) {
        error_no_memory(error);
        return NULL;
    }
    change->commit.chore.fulfils = true;
    change->commit.gather = gather;
    change->commit.ended = conclude;
    change->kind = kind;
    change->client = client;
    change->named = named;
    client->references++;
    object_retain(&named->object);
    return change;
}

static enum status start(struct change *change, const struct request *request, struct error *error)
{
    const struct named *old = catalog_at(&change->named->place);
    if (change->named->durable || (old && old->durable)) {
        vault_commit(&change->commit);
        return chore_join(&change->client->requester, change->commit.chore.key, error);
    }
    *error = change->commit.chore.error;
    end_without_disk(change);
    return error->status ? error->status : request_succeed(request);
}

static void on_snapshot(void *context, const void *readback, const struct error *failure)
{
    struct change *change = context;
    change->data = readback;
    if (failure) {
        change->commit.chore.error = *failure;
        end_without_disk(change);
    } else {
        vault_commit(&change->commit);
    }
}

static enum status start_with_snapshot(struct change *change, struct error *error)
{
    struct requester *requester = &change->client->requester;
    struct job *job = errand_create(requester, error);
    if (job) {
        durable_copy_out(job, job_snapshot(job, change->named->size), change->buffer);
        errand_submit(job, on_snapshot, change);
    }
    if (!job || error->status) {
        change->commit.chore.error = *error;
        end_without_disk(change);
        return error->status;
    }
    change->snapshot = job;
    job->references++;
    return chore_join(requester, change->commit.chore.key, error);
}

enum status change_publish(const struct request *request, struct named *named,
                           struct buffer *buffer, struct error *error)
{
    struct owner *owner = named->place.owner;
    if (catalog_reserve(owner, error)) {
        return error->status;
    }
    struct change *change = create(request->client, named, CHANGE_PUBLISH, error);
    if (!change) {
        owner->reserved--;
        return error->status;
    }
    const struct named *old = catalog_at(&named->place);
    if (old) {
        grants_copy(&change->grants, &old->grants, &change->commit.chore.error);
    }
    change->data = named->source;
    change->buffer = buffer;
    if (buffer) {
        object_retain(&buffer->object);
    }
    return buffer && named->durable ? start_with_snapshot(change, error)
                                    : start(change, request, error);
}

enum status change_remove(const struct request *request, struct named *named, struct error *error)
{
    struct change *change = create(request->client, named, CHANGE_REMOVE, error);
    return change ? start(change, request, error) : error->status;
}

enum status change_share(const struct request *request, struct named *named, struct grants *grants,
                         struct error *error)
{
    struct change *change = create(request->client, named, CHANGE_SHARE, error);
    if (!change) {
        return error->status;
    }
    change->grants = *grants;
    *grants = (struct grants){0};
    return start(change, request, error);
}

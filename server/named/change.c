// Changes to the catalog.
#include "server/named/change.h"

#include <stdlib.h>

#include "server/named/durable.h"
#include "server/named/object_store.h"
#include "server/named/residents.h"
#include "server/named/subscription.h"
#include "server/schedule/internal_job.h"

struct change {
    struct commit commit;
    enum {
        CHANGE_PUBLISH,
        CHANGE_REMOVE,
        CHANGE_SHARE
    } kind;
    struct named *named;
    struct named *replaced; // it is locked, so that its version stays below the new one's
    struct write_lock lock;
    struct resource *resource;
    struct job *snapshot; // keeps `data`, if that is a resource's
    const void *data;
    struct grants grants;
    struct writer label;
};

static void gather(struct commit *commit)
{
    struct change *change = (struct change *)commit;
    struct named *named = change->named;
    bool stays = named->durable && change->kind != CHANGE_REMOVE;
    if (stays) {
        object_store_write_label(named, &change->grants, &change->label);
    }
    object_store_put_label(commit, &named->place, stays ? &change->label : NULL);
    if (change->kind != CHANGE_SHARE) {
        object_store_put_data(commit, &named->place, stays ? change->data : NULL, named->size);
    }
}

static void apply(struct change *change)
{
    struct named *named = change->named;
    if (change->kind != CHANGE_REMOVE) {
        struct grants old = named->grants;
        named->grants = change->grants;
        change->grants = old;
    } else if (named->listed) {
        catalog_remove(named);
    }
    if (change->kind == CHANGE_PUBLISH) {
        catalog_add(named);
        named_hold(named, change->resource);
        catalog_device(named->catalog)->resource_epoch += change->resource != NULL;
    }
    catalog_forget_lost(&named->place);
    subscriptions_review(&named->place);
}

static void conclude(struct commit *commit)
{
    struct change *change = (struct change *)commit;
    const struct place *place = &change->named->place;
    if (!error_within(&commit->task.error, "%s '%s' stays as it was", object_kind_name(place->kind),
                      place->name)) {
        apply(change);
    } else {
        change->named->stored_version = 0; // so that the next job writes the label
    }
    if (change->replaced) {
        named_unlock(change->replaced, &change->lock);
        object_release(change->replaced);
    }
    directory_of(place->owner)->reserved -= change->kind == CHANGE_PUBLISH;
    if (change->snapshot) {
        job_release(change->snapshot);
    }
    free(change->grants.items);
    writer_free(&change->label);
    object_release(change->resource);
    object_release(change->named);
}

static void end_without_disk(struct change *change)
{
    conclude(&change->commit);
    task_end(&change->commit.task);
}

static struct change *create(struct waiter *waiter, struct named *named, int kind,
                             struct error *error)
{
    struct change *change = task_create(waiter->tasks, catalog_key(&named->place), sizeof *change);
    if (!change) {
        error_no_memory(error);
        return NULL;
    }
    change->commit.task.fulfils = true;
    change->commit.task.uses_disk = true;
    change->commit.gather = gather;
    change->commit.ended = conclude;
    change->kind = kind;
    change->named = object_retain(named);
    return change;
}

static bool involves_durable(const struct change *change)
{
    const struct named *old = catalog_at(&change->named->place);
    return change->named->durable || (old && old->durable);
}

static bool changes_residents(const struct change *change)
{
    if (change->kind == CHANGE_PUBLISH) {
        return !change->named->durable && (!change->replaced || change->replaced->durable);
    }
    return change->kind == CHANGE_REMOVE && change->named->place.kind == OBJECT_RESOURCE;
}

static void note_resident(struct task *task)
{
    const struct change *change = (struct change *)task;
    (change->kind == CHANGE_PUBLISH ? residents_add : residents_remove)(&change->named->place);
}

static void commit_or_end(struct task *task)
{
    struct change *change = (struct change *)task;
    if (involves_durable(change)) {
        object_store_commit(change->named->catalog, &change->commit);
    } else {
        end_without_disk(change);
    }
}

static enum status start(struct change *change, struct waiter *waiter, struct error *error)
{
    struct task *task = &change->commit.task;
    if (changes_residents(change)) {
        task_run(task, note_resident, commit_or_end);
    } else if (involves_durable(change)) {
        object_store_commit(change->named->catalog, &change->commit);
    } else {
        *error = task->error;
        end_without_disk(change);
        return error->status;
    }
    return task_join(waiter, task->key, error);
}

static void on_snapshot(void *context, const void *readback, const struct error *failure)
{
    struct change *change = context;
    change->data = readback;
    if (failure) {
        change->commit.task.error = *failure;
        end_without_disk(change);
    } else {
        object_store_commit(change->named->catalog, &change->commit);
    }
}

static enum status start_with_snapshot(struct change *change, struct waiter *waiter,
                                       struct error *error)
{
    struct job *job = internal_job_create(change->named->catalog->scheduler, waiter, error);
    if (job) {
        durable_copy_out(job, job_snapshot(job, change->named->size), change->resource);
        internal_job_submit(job, on_snapshot, change);
    }
    if (!job || error->status) {
        change->commit.task.error = *error;
        end_without_disk(change);
        return error->status;
    }
    change->snapshot = job;
    job->references++;
    return task_join(waiter, change->commit.task.key, error);
}

enum status change_publish(struct waiter *waiter, struct named *named, struct resource *resource,
                           struct error *error)
{
    struct owner *owner = named->place.owner;
    if (catalog_reserve(owner, error)) {
        return error->status;
    }
    struct change *change = create(waiter, named, CHANGE_PUBLISH, error);
    if (!change) {
        directory_of(owner)->reserved--;
        return error->status;
    }
    struct named *old = catalog_at(&named->place);
    if (old) {
        grants_copy(&change->grants, &old->grants, &change->commit.task.error);
        change->replaced = object_retain(old);
        named_lock(old, &change->lock, NULL);
    }
    named_set_version(named, (old ? old->version : subscriptions_newest(&named->place)) + 1);
    change->data = named->source;
    change->resource = object_retain(resource);
    return resource && named->durable ? start_with_snapshot(change, waiter, error)
                                      : start(change, waiter, error);
}

enum status change_remove(struct waiter *waiter, struct named *named, struct error *error)
{
    struct change *change = create(waiter, named, CHANGE_REMOVE, error);
    return change ? start(change, waiter, error) : error->status;
}

enum status change_share(struct waiter *waiter, struct named *named, struct grants *grants,
                         struct error *error)
{
    struct change *change = create(waiter, named, CHANGE_SHARE, error);
    if (!change) {
        return error->status;
    }
    change->grants = *grants;
    *grants = (struct grants){0};
    return start(change, waiter, error);
}

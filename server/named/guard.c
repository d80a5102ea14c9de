// What named resources ask of the jobs that use them.
#include "server/named/guard.h"

#include "server/named/durable.h"
#include "server/named/subscription.h"

static enum status check_use(const struct job *job, const struct use *use)
{
    const struct named *named = named_of(use_resource(use));
    enum permission access = named_permission(named, job->context->owner);
    // An empty write changes nothing, and only waits as a write would.
    if (access < (use->writes && use_size(use) ? PERMISSION_WRITE : PERMISSION_READ)) {
        return error_set(job->error, STATUS_FORBIDDEN, "buffer '%s/%s' is %s",
                         named->place.owner->name, named->place.name,
                         access ? "shared only for reading, and this job may write it"
                                : "no longer shared");
    }
    return durable_check_not_lost(use_resource(use), job->error);
}

static bool is_locked(const struct named *named, const struct context *writer)
{
    list_for_each (struct write_lock, lock, &named->write_locks, link) {
        if (lock->context != writer) {
            return true;
        }
    }
    return false;
}

static bool may_start(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        const struct use *use = &job->arrays.uses.items[i];
        const struct named *named = named_of(use_resource(use));
        if (named && (named->unsaved || use_resource(use)->is_moving ||
                      (use->writes && is_locked(named, job->context)))) {
            return false;
        }
    }
    return !job->wrapped->may_start || job->wrapped->may_start(job);
}

// A version begins when its job starts, not when it ends: whatever starts later sees all that the
// job writes, so the jobs that follow a version can queue right behind it.
static void started(struct job *job)
{
    if (job->wrapped->started) {
        job->wrapped->started(job);
    }
    durable_start(job);
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        struct named *named = named_changed_by(&job->arrays.uses.items[i]);
        if (named) {
            named->is_changing = true;
        }
    }
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        struct named *named = named_changed_by(&job->arrays.uses.items[i]);
        if (named && named->is_changing) {
            named->is_changing = false;
            named_set_version(named, named->version + 1);
            subscriptions_announce(named, job->context);
        }
    }
}

static void progress(struct job *job, size_t commands)
{
    if (job->wrapped->progress) {
        job->wrapped->progress(job, commands);
    }
}

static void mark_written(const struct job *job, bool is_half_written)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        const struct named *named = named_changed_by(&job->arrays.uses.items[i]);
        if (named && named->resource) {
            named->resource->is_half_written = is_half_written;
        }
    }
}

static const struct named *find_half_written(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        const struct named *named = named_of(use_resource(&job->arrays.uses.items[i]));
        if (named && named->resource && named->resource->is_half_written) {
            return named;
        }
    }
    return NULL;
}

// The version that a stopped job leaves must reach nobody. A job that only reads it may already be
// on the GPU by then, so it is failed as it completes, and counts as stopped itself.
static void complete(struct job *job, const struct error *failure)
{
    struct error error;
    if (!failure) {
        mark_written(job, false);
        const struct named *named = find_half_written(job);
        if (named) {
            error.status = STATUS_OK;
            error_set(&error, STATUS_LOST,
                      "buffer '%s/%s' is half written, by a job that was stopped: write it again",
                      named->place.owner->name, named->place.name);
            failure = &error;
            job->is_stopped = true;
        }
    }
    if (job->is_stopped) {
        mark_written(job, true);
    }
    durable_complete(job, failure);
}

static void abandon(struct job *job, const struct error *failure)
{
    job->wrapped->abandon(job, failure);
}

static void released(struct job *job)
{
    job->wrapped->released(job);
}

enum status guard_job(struct job *job)
{
    static const struct job_operations operations = {
        .may_start = may_start,
        .started = started,
        .progress = progress,
        .complete = complete,
        .abandon = abandon,
        .released = released,
    };
    job->wrapped = job->operations;
    job->operations = &operations;
    size_t count = job->arrays.uses.count; // the copies add more
    for (size_t i = 0; i < count && !job->error->status; i++) {
        const struct use use = job->arrays.uses.items[i];
        struct named *changed = named_changed_by(&use);
        if (use_resource(&use)->name && !check_use(job, &use) && changed && changed->durable) {
            durable_add_snapshot(job, changed);
        }
    }
    return job->error->status;
}

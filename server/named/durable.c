// What named resources ask of the jobs that use them.
#include "server/named/durable.h"

#include "server/base/append.h"
#include "server/named/object_store.h"
#include "server/ops/transfer/transfer.h"

struct saving {
    struct commit commit;
    struct job *job;
};

uint64_t durable_size(const struct resource *resource)
{
    return resource->size + (resource->is_texture ? 0 : sizeof(uint32_t));
}

// NULL for a texture, or after a failure.
static struct buffer *counter_of(struct job *job, struct resource *resource)
{
    return resource->is_texture ? NULL
                                : buffer_counter(buffer_of(resource), job->waiter, job->error);
}

void durable_copy_out(struct job *job, struct range to, struct resource *resource)
{
    struct buffer *counter = counter_of(job, resource);
    transfer_save(job, to, resource);
    if (counter) {
        job_copy(job, range_part(to, resource->size, sizeof(uint32_t)), range_whole(counter));
    }
}

void durable_copy_in(struct job *job, struct resource *resource, struct range from)
{
    struct buffer *counter = counter_of(job, resource);
    transfer_restore(job, resource, from);
    if (counter) {
        job_copy(job, range_whole(counter), range_part(from, resource->size, sizeof(uint32_t)));
    }
}

static enum status check_not_lost(const struct resource *resource, struct error *error)
{
    if (resource->lost) {
        error_set(error, STATUS_LOST,
                  "buffer '%s' could not be saved: open it again, to get what is on disk",
                  named_of(resource)->place.name);
    }
    return error->status;
}

static enum status check_use(const struct job *job, const struct use *use)
{
    const struct named *named = named_of(use_resource(use));
    enum permission access = named_permission(named, job->context->owner);
    if (access < (use->writes ? PERMISSION_WRITE : PERMISSION_READ)) {
        return error_set(job->error, STATUS_FORBIDDEN, "buffer '%s/%s' is %s",
                         named->place.owner->name, named->place.name,
                         access ? "shared only for reading, and this job may write it"
                                : "no longer shared");
    }
    return check_not_lost(use_resource(use), job->error);
}

static void add_snapshot(struct job *job, struct named *named)
{
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        if (job->arrays.snapshots.items[i].name == &named->object) {
            return;
        }
    }
    const struct snapshot snapshot = {&named->object, job_snapshot(job, named->size)};
    if (array_add(&job->arrays.snapshots, snapshot, job->error)) {
        durable_copy_out(job, snapshot.copy, named->resource);
    }
}

static struct named *snapshot_entry(const struct job *job, size_t index)
{
    return (struct named *)job->arrays.snapshots.items[index].name;
}

static bool may_start(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        const struct named *named = named_of(use_resource(&job->arrays.uses.items[i]));
        if (named && named->unsaved) {
            return false;
        }
    }
    return true;
}

// The context is paused too, so that its jobs still complete in order.
static void mark_unsaved(struct job *job, bool unsaved)
{
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        snapshot_entry(job, i)->unsaved = unsaved;
        job->context->paused = unsaved;
    }
}

static void started(struct job *job)
{
    mark_unsaved(job, true);
}

static void fail_users_of_lost(const struct job *job, void *argument, struct error *verdict)
{
    (void)argument;
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        check_not_lost(use_resource(&job->arrays.uses.items[i]), verdict);
    }
}

// The device has what the disk lacks, so its copies must go.
static void roll_back(struct job *job, struct ready_queue *ready)
{
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        struct named *named = snapshot_entry(job, i);
        struct buffer *buffer = named->resource ? buffer_of(named->resource) : NULL;
        if (buffer && buffer->counter) {
            buffer->counter->resource.lost = true;
        }
        if (named->resource) {
            named->resource->lost = true;
            named_hold(named, NULL);
        }
    }
    ready_queue_filter(ready, NULL, fail_users_of_lost, NULL);
}

static void conclude(struct job *job, struct error *error)
{
    struct ready_queue *ready = &snapshot_entry(job, 0)->catalog->scheduler->ready;
    if (error_within(error, "the job's durable buffers stay as they were")) {
        roll_back(job, ready);
    }
    mark_unsaved(job, false);
    ready->changed = true;
    job->wrapped->complete(job, error->status ? error : NULL);
}

// A name that has been removed or replaced meanwhile is not this job's to write.
static void gather(struct commit *commit)
{
    const struct job *job = ((struct saving *)commit)->job;
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        const struct named *named = snapshot_entry(job, i);
        struct range copy = job->arrays.snapshots.items[i].copy;
        if (named->listed) {
            object_store_put_data(commit, &named->place, gpu_span_data(range_span(copy)),
                                  copy.size);
        }
    }
}

static void after_saving(struct commit *commit)
{
    conclude(((struct saving *)commit)->job, &commit->task.error);
}

// A job that was stopped is undone. Any other that fails never started, and has nothing to save.
static void complete(struct job *job, const struct error *failure)
{
    if (job->is_stopped && job->arrays.snapshots.count) {
        struct error error = *failure;
        conclude(job, &error);
        return;
    }
    if (failure || job->arrays.snapshots.count == 0) {
        job->wrapped->complete(job, failure);
        return;
    }
    struct saving *saving =
        task_create(&job->device->tasks, (struct task_key){"save"}, sizeof *saving);
    if (!saving) {
        conclude(job, &(struct error){STATUS_NO_MEMORY, "out of memory"});
        return;
    }
    saving->job = job;
    saving->commit.gather = gather;
    saving->commit.ended = after_saving;
    object_store_commit(snapshot_entry(job, 0)->catalog, &saving->commit);
}

static void progress(struct job *job, size_t commands)
{
    if (job->wrapped->progress) {
        job->wrapped->progress(job, commands);
    }
}

static void abandon(struct job *job, const struct error *failure)
{
    job->wrapped->abandon(job, failure);
}

static void released(struct job *job)
{
    job->wrapped->released(job);
}

enum status durable_guard(struct job *job)
{
    static const struct job_operations operations = {may_start, started, progress,
                                                     complete,  abandon, released};
    size_t count = job->arrays.uses.count; // the copies add more
    for (size_t i = 0; i < count && !job->error->status; i++) {
        const struct use use = job->arrays.uses.items[i];
        struct named *named = named_of(use_resource(&use));
        if (!named || check_use(job, &use) || !named->durable) {
            continue;
        }
        if (!job->wrapped) {
            job->wrapped = job->operations;
            job->operations = &operations;
        }
        if (use.writes && named->listed) {
            add_snapshot(job, named);
        }
    }
    return job->error->status;
}

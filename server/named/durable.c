// Saves what jobs write to durable resources.
#include "server/named/durable.h"

#include "server/base/append.h"
#include "server/named/object_store.h"
#include "server/ops/transfer/transfer.h"

struct saving {
    struct commit commit;
    struct job *job;
    struct writer labels[]; // one for each snapshot, empty unless it is saved too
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

enum status durable_check_not_lost(const struct resource *resource, struct error *error)
{
    if (resource->lost) {
        error_set(error, STATUS_LOST,
                  "buffer '%s' could not be saved: open it again, to get what is on disk",
                  named_of(resource)->place.name);
    }
    return error->status;
}

void durable_add_snapshot(struct job *job, struct named *named)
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

// The context is paused too, so that its jobs still complete in order.
static void mark_unsaved(struct job *job, bool unsaved)
{
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        snapshot_entry(job, i)->unsaved = unsaved;
        job->context->paused = unsaved;
    }
}

void durable_start(struct job *job)
{
    mark_unsaved(job, true);
}

static void fail_users_of_lost(const struct job *job, void *argument, struct error *verdict)
{
    (void)argument;
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        durable_check_not_lost(use_resource(&job->arrays.uses.items[i]), verdict);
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
        named->stored_version = 0;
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
    struct saving *saving = (struct saving *)commit;
    const struct job *job = saving->job;
    for (size_t i = 0; i < job->arrays.snapshots.count; i++) {
        struct named *named = snapshot_entry(job, i);
        struct range copy = job->arrays.snapshots.items[i].copy;
        if (named->listed) {
            object_store_put_data(commit, &named->place, gpu_span_data(range_span(copy)),
                                  copy.size);
        }
        if (named->listed && named->version > named->stored_version) {
            object_store_reserve_versions(named, &saving->labels[i]);
            object_store_put_label(commit, &named->place, &saving->labels[i]);
        }
    }
}

static void after_saving(struct commit *commit)
{
    struct saving *saving = (struct saving *)commit;
    for (size_t i = 0; i < saving->job->arrays.snapshots.count; i++) {
        writer_free(&saving->labels[i]);
    }
    conclude(saving->job, &commit->task.error);
}

// A job that was stopped is undone. Any other that fails never started, and has nothing to save.
void durable_complete(struct job *job, const struct error *failure)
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
    size_t size = sizeof(struct saving) + job->arrays.snapshots.count * sizeof(struct writer);
    struct saving *saving = task_create(&job->device->tasks, (struct task_key){"save"}, size);
    if (!saving) {
        conclude(job, &(struct error){STATUS_NO_MEMORY, "out of memory"});
        return;
    }
    saving->job = job;
    saving->commit.gather = gather;
    saving->commit.ended = after_saving;
    object_store_commit(snapshot_entry(job, 0)->catalog, &saving->commit);
}

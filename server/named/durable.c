// What named buffers ask of the jobs that use them.
#include "server/named/durable.h"

#include "server/engine/delivery.h"
#include "server/engine/waiting.h"
#include "server/named/vault.h"
#include "server/ops/transfer/transfer.h"

struct saving {
    struct commit commit;
    struct job *job;
};

uint64_t durable_size(const struct buffer *buffer)
{
    return buffer->size + (buffer_is_texture(buffer) ? 0 : sizeof(uint32_t));
}

static struct range whole(struct buffer *buffer)
{
    return (struct range){buffer, 0, buffer->size};
}

// NULL for a texture, or after a failure.
static struct buffer *counter_of(struct job *job, struct buffer *buffer)
{
    return buffer_is_texture(buffer) ? NULL : buffer_counter(buffer, job->requester, job->error);
}

void durable_copy_out(struct job *job, struct range to, struct buffer *buffer)
{
    struct buffer *counter = counter_of(job, buffer);
    transfer_whole(job, range_part(to, 0, buffer->size), whole(buffer));
    if (counter) {
        job_copy(job, range_part(to, buffer->size, counter->size), whole(counter));
    }
}

void durable_copy_in(struct job *job, struct buffer *buffer, struct range from)
{
    struct buffer *counter = counter_of(job, buffer);
    transfer_whole(job, whole(buffer), range_part(from, 0, buffer->size));
    if (counter) {
        job_copy(job, whole(counter), range_part(from, buffer->size, counter->size));
    }
}

static enum status check_not_lost(const struct buffer *buffer, struct error *error)
{
    if (buffer->lost) {
        error_set(error, STATUS_LOST,
                  "buffer '%s' could not be saved: open it again, to get what is on disk",
                  buffer->named->place.name);
    }
    return error->status;
}

static enum status check_use(const struct job *job, const struct use *use)
{
    const struct named *named = use->range.buffer->named;
    enum access access = named_access(named, job->client->owner);
    if (access < (use->writes ? ACCESS_WRITE : ACCESS_READ)) {
        return error_set(job->error, STATUS_FORBIDDEN, "buffer '%s/%s' is %s",
                         named->place.owner->name, named->place.name,
                         access ? "shared only for reading, and this job may write it"
                                : "no longer shared");
    }
    return check_not_lost(use->range.buffer, job->error);
}

static void add_save(struct job *job, struct named *named)
{
    for (size_t i = 0; i < job->arrays.saves.count; i++) {
        if (job->arrays.saves.items[i].named == named) {
            return;
        }
    }
    struct save *save = array_push(&job->arrays.saves);
    if (!save) {
        error_no_memory(job->error);
        return;
    }
    *save = (struct save){named, job_snapshot(job, named->size)};
    durable_copy_out(job, save->copy, named->buffer);
}

enum status durable_guard(struct job *job)
{
    size_t count = job->arrays.uses.count;
    for (size_t i = 0; i < count && !job->error->status; i++) {
        const struct use use = job->arrays.uses.items[i];
        struct named *named = use.range.buffer->named;
        if (named && !check_use(job, &use) && use.writes && named->durable && named->listed) {
            add_save(job, named);
        }
    }
    return job->error->status;
}

bool durable_must_wait(const struct job *job)
{
    for (size_t i = 0; job->uses_named && i < job->arrays.uses.count; i++) {
        const struct named *named = job->arrays.uses.items[i].range.buffer->named;
        if (named && named->unsaved) {
            return true;
        }
    }
    return job->client->is_saving;
}

static void mark_unsaved(struct job *job, bool unsaved)
{
    job->client->is_saving = unsaved;
    for (size_t i = 0; i < job->arrays.saves.count; i++) {
        job->arrays.saves.items[i].named->unsaved = unsaved;
    }
}

void durable_start(struct job *job)
{
    mark_unsaved(job, true);
}

static void uses_lost_buffer(const struct job *job, const void *context, struct error *verdict)
{
    (void)context;
    for (size_t i = 0; i < job->arrays.uses.count; i++) {
        check_not_lost(job->arrays.uses.items[i].range.buffer, verdict);
    }
}

// The device has what the disk lacks, so its copies must go.
static void roll_back(struct job *job)
{
    for (size_t i = 0; i < job->arrays.saves.count; i++) {
        struct named *named = job->arrays.saves.items[i].named;
        if (named->buffer) {
            buffer_lose(named->buffer);
            named_hold(named, NULL);
        }
    }
    waiting_sift_all(&job->client->engine->scheduler, uses_lost_buffer, NULL);
}

static void conclude(struct job *job, struct error *error)
{
    if (error_within(error, "the job's durable buffers stay as they were")) {
        roll_back(job);
    }
    mark_unsaved(job, false);
    job->client->engine->scheduler.changed = true;
    delivery_complete(job, error->status ? error : NULL);
}

// A name that has been removed or replaced meanwhile is not this buffer's to write.
static void gather(struct commit *commit)
{
    const struct job *job = ((struct saving *)commit)->job;
    for (size_t i = 0; i < job->arrays.saves.count; i++) {
        const struct save *save = &job->arrays.saves.items[i];
        if (save->named->listed) {
            vault_put_data(commit, &save->named->place, gpu_span_data(range_span(save->copy)),
                           save->copy.size);
        }
    }
}

static void after_saving(struct commit *commit)
{
    conclude(((struct saving *)commit)->job, &commit->chore.error);
}

void durable_finish(struct job *job)
{
    list_remove(&job->link);
    struct saving *saving =
        chore_create(job->client->engine, (struct chore_key){CHORE_SAVE}, sizeof *saving);
    if (!saving) {
        conclude(job, &(struct error){STATUS_NO_MEMORY, "out of memory"});
        return;
    }
    saving->job = job;
    saving->commit.gather = gather;
    saving->commit.ended = after_saving;
    vault_commit(&saving->commit);
}

// Keeps the jobs of prepared runs, to submit them again.
#include "server/session/plans.h"

#include <stdlib.h>

#include "server/session/prepared.h"
#include "server/session/run_record.h"

enum {
    BUCKETS = 512,
    // Enough for a thousand plans of a small job. More would serve longer rings of slots, but their
    // plans would have left the CPU's cache by the time they came round.
    CLIENT_BYTES = 4 << 20,
    // A job that holds more than this takes far longer to run than to expand.
    PLAN_BYTES = 256 << 10,
    // A client whose runs never repeat gains nothing from a new plan, so once its room is full,
    // only one miss in so many replaces the oldest.
    MISSES_FOR_EVICTION = 16,
};

// Where one of a run's changes goes in the job.
struct patch {
    size_t record;
    struct parameter parameter; // with its offset counted from `constants`
    uint8_t *constants;
    struct command *command; // whose push constants those are, or NULL for a uniform block
};

struct plan {
    struct link in_bucket;
    struct link by_age;
    struct job *job;
    const struct prepared *prepared;
    uint64_t hash;
    uint64_t epoch;
    uint64_t bytes;
    size_t patch_count;
    struct patch *patches;
    size_t record_count;
    struct change_record records[]; // of its latest run
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

// Runs that differ only in their kernels' parameters have the same hash.
static uint64_t hash_of(const struct prepared *prepared, struct run_changes changes)
{
    uint64_t hash = mix(changes.count, (uintptr_t)prepared);
    for (size_t i = 0; i < changes.count; i++) {
        const struct change_record *record = &changes.records[i];
        if (!prepared_parameter(prepared, record->step, record->argument)) {
            hash = mix(hash, record->value);
        }
    }
    return hash;
}

static void destroy(struct plans *plans, struct plan *plan)
{
    list_remove(&plan->in_bucket);
    list_remove(&plan->by_age);
    plans->bytes -= plan->bytes;
    account_charge(plan->job->context->account, -plan->bytes);
    job_discard(plan->job);
    free(plan->patches);
    free(plan);
}

void plans_forget(struct plans *plans)
{
    plans->epoch++;
    if (plans->buckets) {
        list_for_each (struct plan, plan, &plans->by_age, by_age) {
            destroy(plans, plan);
        }
        free(plans->buckets);
        plans->buckets = NULL;
    }
}

// ---- Running a plan again

static bool are_equal(const struct change_record *a, const struct change_record *b, size_t count)
{
    return memcmp(a, b, count * sizeof *a) == 0;
}

// Whether the run differs from the plan's last one in nothing but the values of its patches.
static bool has_same_shape(const struct plan *plan, const struct change_record *records)
{
    size_t next = 0;
    for (const struct patch *patch = plan->patches; patch < plan->patches + plan->patch_count;
         patch++) {
        const struct change_record *old = &plan->records[patch->record];
        const struct change_record *new = &records[patch->record];
        if (!are_equal(plan->records + next, records + next, patch->record - next) ||
            old->step != new->step || old->argument != new->argument ||
            old->following != new->following) {
            return false;
        }
        next = patch->record + 1 + old->following;
    }
    return are_equal(plan->records + next, records + next, plan->record_count - next);
}

// False if a value does not suit its parameter, and the job is then spoilt.
static bool apply_patches(struct plan *plan, const struct change_record *records)
{
    struct error error;
    error_init(&error);
    for (const struct patch *patch = plan->patches; patch < plan->patches + plan->patch_count;
         patch++) {
        const struct change_record *change = &records[patch->record];
        msgpack_object numbers[RUN_MOST_CHANGE_RECORDS];
        msgpack_object value = run_record_numbers(change, numbers, &error);
        if (error.status || parameter_store(&patch->parameter, &value, patch->constants, &error)) {
            return false;
        }
        if (patch->command) {
            patch->command->table_entry.revision++;
        } else {
            plan->job->has_new_uniforms = true;
        }
    }
    memcpy(plan->records, records, plan->record_count * sizeof *records);
    return true;
}

struct job *plans_take(struct plans *plans, struct device *device, const struct prepared *prepared,
                       struct run_changes changes)
{
    if (plans->resource_epoch != device->resource_epoch) {
        plans->resource_epoch = device->resource_epoch;
        plans_forget(plans);
    }
    if (!plans->buckets) {
        return NULL;
    }
    uint64_t hash = hash_of(prepared, changes);
    list_for_each (struct plan, plan, &plans->buckets[hash % BUCKETS], in_bucket) {
        if (plan->hash != hash || plan->prepared != prepared ||
            plan->record_count != changes.count) {
            continue;
        }
        bool is_repeat = are_equal(plan->records, changes.records, changes.count);
        if (!is_repeat && !(plan->patch_count && has_same_shape(plan, changes.records))) {
            continue;
        }
        if (!is_repeat && !apply_patches(plan, changes.records)) {
            destroy(plans, plan);
            return NULL;
        }
        list_remove(&plan->in_bucket);
        list_remove(&plan->by_age);
        __builtin_prefetch(plan->job->arrays.commands.items, 1);
        __builtin_prefetch(plan->job->arrays.uses.items);
        job_reset(plan->job);
        plan->job->is_repeat = is_repeat;
        return plan->job;
    }
    return NULL;
}

void plans_return(struct plans *plans, struct job *job)
{
    struct plan *plan = job->plan;
    if (plan->epoch != plans->epoch || job->is_single_use) {
        destroy(plans, plan);
        return;
    }
    list_append(&plans->buckets[plan->hash % BUCKETS], &plan->in_bucket);
    list_append(&plans->by_age, &plan->by_age);
}

// ---- Making a plan

// The command that dispatches a step's kernel. NULL if the step has no groups.
static struct command *dispatch_of(const struct job *job, const struct step *step)
{
    for (size_t i = step->first_command; i < step->end_command; i++) {
        if (job->arrays.commands.items[i].kernel) {
            return &job->arrays.commands.items[i];
        }
    }
    return NULL;
}

static bool aim_patch(struct patch *patch, struct job *job, const struct step *step)
{
    struct command *command = dispatch_of(job, step);
    int block = patch->parameter.block;
    if (!command) {
        return false;
    }
    if (block < 0) {
        patch->command = command;
        patch->constants = (uint8_t *)(job->arrays.payloads.items + command->payload);
    } else {
        struct range range = job->arrays.uses.items[command->first_use + block].range;
        patch->constants = job->arrays.uniforms.items + range.offset;
        patch->parameter.offset -= step->kernel->interface.resources[block].constants_offset;
    }
    return true;
}

static bool add_patches(struct plan *plan)
{
    for (size_t i = 0; i < plan->record_count; i += 1 + plan->records[i].following) {
        const struct change_record *record = &plan->records[i];
        const struct parameter *parameter =
            prepared_parameter(plan->prepared, record->step, record->argument);
        if (!parameter) {
            continue;
        }
        if (!plan->patches && !(plan->patches = calloc(plan->record_count, sizeof(struct patch)))) {
            return false;
        }
        struct patch *patch = &plan->patches[plan->patch_count++];
        *patch = (struct patch){i, *parameter};
        if (!aim_patch(patch, plan->job, &plan->prepared->steps.items[record->step])) {
            return false;
        }
    }
    return true;
}

static bool make_room(struct plans *plans, const struct account *account, uint64_t bytes)
{
    if (!plans->buckets) {
        plans->buckets = malloc(BUCKETS * sizeof *plans->buckets);
        for (size_t i = 0; plans->buckets && i < BUCKETS; i++) {
            list_init(&plans->buckets[i]);
        }
        list_init(&plans->by_age);
    }
    if (plans->bytes + bytes > CLIENT_BYTES && ++plans->misses % MISSES_FOR_EVICTION == 0) {
        list_for_each (struct plan, oldest, &plans->by_age, by_age) {
            if (plans->bytes + bytes <= CLIENT_BYTES) {
                break;
            }
            destroy(plans, oldest);
        }
    }
    // Plans never take the last of an account's memory, which the client's next job may need.
    return plans->buckets && plans->bytes + bytes <= CLIENT_BYTES &&
           account_has_room(account, bytes + CLIENT_BYTES);
}

void plans_adopt(struct plans *plans, const struct prepared *prepared, struct run_changes changes,
                 struct job *job)
{
    size_t size = sizeof(struct plan) + changes.count * sizeof *changes.records;
    uint64_t bytes = size + sizeof *job + job->bytes + changes.count * sizeof(struct patch);
    if (job->is_single_use || job->uses_named || job->has_suspects ||
        job->areas[JOB_UPLOAD].resource.size || bytes > PLAN_BYTES ||
        !make_room(plans, job->context->account, bytes)) {
        return;
    }
    struct plan *plan = malloc(size);
    if (!plan) {
        return;
    }
    *plan = (struct plan){
        .job = job,
        .prepared = prepared,
        .hash = hash_of(prepared, changes),
        .epoch = plans->epoch,
        .bytes = bytes,
        .record_count = changes.count,
    };
    list_init(&plan->in_bucket);
    list_init(&plan->by_age);
    memcpy(plan->records, changes.records, changes.count * sizeof *changes.records);
    if (!add_patches(plan)) {
        free(plan->patches);
        free(plan);
        return;
    }
    plans->bytes += bytes;
    account_charge(job->context->account, bytes);
    job->plan = plan;
}

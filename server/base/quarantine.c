// Finds the kernels that make an engine fail.
#include "server/base/quarantine.h"

#include "server/base/arithmetic.h"
#include "server/base/log.h"

enum {
    STRIKES = 2,
    // Running alone stalls everybody else, but a kernel that fails only now and then must get the
    // chance to do so.
    PROBATION_RUNS = 100,
};

static bool same_use(struct kernel_use a, struct kernel_use b)
{
    return a.kernel == b.kernel && a.owner == b.owner;
}

struct suspect *quarantine_find(struct quarantine *quarantine, struct kernel_use use)
{
    for (size_t i = 0; i < smaller(quarantine->suspects_added, QUARANTINE_SUSPECTS); i++) {
        if (same_use(quarantine->suspects[i].use, use)) {
            return &quarantine->suspects[i];
        }
    }
    return NULL;
}

// When the table is full, the new suspect replaces the oldest.
static struct suspect *put_on_probation(struct quarantine *quarantine, struct kernel_use use)
{
    struct suspect *suspect = quarantine_find(quarantine, use);
    if (!suspect) {
        suspect = &quarantine->suspects[quarantine->suspects_added++ % QUARANTINE_SUSPECTS];
        *suspect = (struct suspect){use};
    }
    suspect->probation = PROBATION_RUNS;
    return suspect;
}

static void add_suspects(struct quarantine *quarantine)
{
    struct suspect *first = NULL;
    uintptr_t job = 0;
    bool alone = true;
    for (int batch = 0; batch < QUARANTINE_BATCHES; batch++) {
        const struct batch_record *record = &quarantine->on_gpu[batch];
        job = job ? job : record->job;
        alone &= !record->job || (record->job == job && job != BATCH_MANY_JOBS);
        for (uint32_t i = 0; i < smaller(record->count, QUARANTINE_BATCH_KERNELS); i++) {
            struct suspect *suspect = put_on_probation(quarantine, record->uses[i]);
            first = first ? first : suspect;
            alone &= suspect == first;
        }
    }
    if (first && alone) {
        first->strikes++;
        log_warning("a kernel that ran alone is to blame%s",
                    first->strikes < STRIKES ? "" : " again, and is refused until it changes");
    } else if (first) {
        log_warning("the kernels that were on the GPU will each run alone for a while");
    }
}

void quarantine_review(struct quarantine *quarantine)
{
    if (quarantine->engine_faulted) {
        add_suspects(quarantine);
    }
    quarantine->engine_faulted = false;
    quarantine_single_out(quarantine, (struct batch_record){0});
}

bool quarantine_knows(const struct quarantine *quarantine, uint64_t fingerprint)
{
    for (size_t i = 0; i < smaller(quarantine->suspects_added, QUARANTINE_SUSPECTS); i++) {
        if (quarantine->suspects[i].use.kernel == fingerprint) {
            return true;
        }
    }
    return false;
}

enum status quarantine_check(const struct suspect *suspect, struct text kernel, struct error *error)
{
    if (suspect && suspect->strikes >= STRIKES) {
        return error_set(error, STATUS_QUARANTINED,
                         "%.*s has twice crashed the driver or run past the time limit, and is "
                         "refused until it changes or kilnd is restarted",
                         TEXT_ARGUMENTS(kernel));
    }
    return STATUS_OK;
}

void quarantine_single_out(struct quarantine *quarantine, struct batch_record record)
{
    for (int i = 1; i < QUARANTINE_BATCHES; i++) {
        batch_record_clear(&quarantine->on_gpu[i]);
    }
    quarantine->on_gpu[0] = record;
}

void batch_record_add(struct batch_record *record, struct kernel_use use)
{
    for (uint32_t i = 0; i < record->count; i++) {
        if (same_use(record->uses[i], use)) {
            return;
        }
    }
    // Uses that do not fit are caught at the next failure, when the recorded ones run alone.
    if (record->count < QUARANTINE_BATCH_KERNELS) {
        record->uses[record->count++] = use;
    }
}

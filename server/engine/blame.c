// Finds out which kernels cost the daemon its engine.
#include "server/engine/blame.h"

#include "server/arithmetic.h"
#include "server/engine/kernel.h"
#include "server/log.h"
#include "server/named/catalog.h"

enum {
    STRIKES = 2,
    // Running alone stalls everybody else, but a kernel that fails only now and then must get the
    // chance to do so.
    PROBATION_RUNS = 100,
};

static bool mark_equals(struct mark a, struct mark b)
{
    return a.kernel == b.kernel && a.owner == b.owner;
}

static struct suspect *find_suspect(struct ledger *ledger, struct mark mark)
{
    for (size_t i = 0; i < smaller(ledger->suspects_added, LEDGER_SUSPECTS); i++) {
        if (mark_equals(ledger->suspects[i].mark, mark)) {
            return &ledger->suspects[i];
        }
    }
    return NULL;
}

// When the table is full, the oldest is forgiven.
static struct suspect *accuse(struct ledger *ledger, struct mark mark)
{
    struct suspect *suspect = find_suspect(ledger, mark);
    if (!suspect) {
        suspect = &ledger->suspects[ledger->suspects_added++ % LEDGER_SUSPECTS];
        *suspect = (struct suspect){mark};
    }
    suspect->probation = PROBATION_RUNS;
    return suspect;
}

static void judge(struct ledger *ledger)
{
    struct suspect *first = NULL;
    uintptr_t job = 0;
    bool alone = true;
    for (struct batch_note *note = ledger->on_gpu; note < ledger->on_gpu + LEDGER_BATCHES; note++) {
        job = job ? job : note->job;
        alone &= !note->job || (note->job == job && job != NOTE_MANY_JOBS);
        for (uint32_t i = 0; i < smaller(note->count, LEDGER_BATCH_KERNELS); i++) {
            struct suspect *suspect = accuse(ledger, note->marks[i]);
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

void blame_judge(struct ledger *ledger)
{
    if (ledger->engine_faulted) {
        judge(ledger);
    }
    ledger->engine_faulted = false;
    blame_single_out(ledger, (struct batch_note){0});
}

bool blame_knows(const struct ledger *ledger, uint64_t fingerprint)
{
    for (size_t i = 0; i < smaller(ledger->suspects_added, LEDGER_SUSPECTS); i++) {
        if (ledger->suspects[i].mark.kernel == fingerprint) {
            return true;
        }
    }
    return false;
}

struct mark blame_mark(const struct client *client, uint64_t fingerprint)
{
    return (struct mark){fingerprint, client->owner->hash};
}

enum status blame_check(struct ledger *ledger, struct mark mark, struct text kernel,
                        struct error *error)
{
    const struct suspect *suspect = find_suspect(ledger, mark);
    if (suspect && suspect->strikes >= STRIKES) {
        return error_set(error, STATUS_QUARANTINED,
                         "%.*s has twice crashed the driver or run past the time limit, and is "
                         "refused until it changes or kilnd is restarted",
                         TEXT_ARGUMENTS(kernel));
    }
    return STATUS_OK;
}

static struct suspect *suspect_of(const struct job *job, size_t command)
{
    const struct kernel *kernel = job->arrays.commands.items[command].kernel;
    return kernel && kernel->suspected ? find_suspect(job->client->engine->start->ledger,
                                                      blame_mark(job->client, kernel->fingerprint))
                                       : NULL;
}

enum status blame_guard(struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count && !job->error->status; i++) {
        const struct suspect *suspect = suspect_of(job, i);
        if (suspect) {
            blame_check(job->client->engine->start->ledger, suspect->mark,
                        job->arrays.commands.items[i].kernel->interface.name, job->error);
            job->isolated |= suspect->probation > 0;
        }
    }
    job->slow |= job->isolated;
    return job->error->status;
}

void blame_relent(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count; i++) {
        struct suspect *suspect = suspect_of(job, i);
        if (suspect && suspect->probation) {
            suspect->probation--;
        }
    }
}

static void note_mark(struct batch_note *note, struct mark mark)
{
    for (uint32_t i = 0; i < note->count; i++) {
        if (mark_equals(note->marks[i], mark)) {
            return;
        }
    }
    // Those that do not fit are noted next time, when these run alone.
    if (note->count < LEDGER_BATCH_KERNELS) {
        note->marks[note->count++] = mark;
    }
}

void blame_note(struct batch_note *note, const struct job *job, size_t first, size_t end)
{
    note->job = note->job ? NOTE_MANY_JOBS : (uintptr_t)job;
    for (size_t i = first; i < end; i++) {
        const struct kernel *kernel = job->arrays.commands.items[i].kernel;
        if (kernel) {
            note_mark(note, blame_mark(job->client, kernel->fingerprint));
        }
    }
}

void blame_single_out(struct ledger *ledger, struct batch_note note)
{
    for (int i = 1; i < LEDGER_BATCHES; i++) {
        blame_erase(&ledger->on_gpu[i]);
    }
    ledger->on_gpu[0] = note;
}

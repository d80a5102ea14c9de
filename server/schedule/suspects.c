// What the quarantine asks of jobs.
#include "server/schedule/suspects.h"

#include "server/resource/kernel.h"

static struct suspect *suspect_of(struct quarantine *quarantine, const struct job *job,
                                  size_t command)
{
    const struct kernel *kernel = job->arrays.commands.items[command].kernel;
    return kernel && kernel->suspected
               ? quarantine_find(quarantine, context_kernel_use(job->context, kernel->fingerprint))
               : NULL;
}

enum status suspects_check(struct quarantine *quarantine, struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count && !job->error->status; i++) {
        const struct suspect *suspect = suspect_of(quarantine, job, i);
        if (suspect) {
            quarantine_check(suspect, job->arrays.commands.items[i].kernel->interface.name,
                             job->error);
            job->isolated |= suspect->probation > 0;
        }
    }
    job->bulk |= job->isolated;
    return job->error->status;
}

void suspects_count_run(struct quarantine *quarantine, const struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count; i++) {
        struct suspect *suspect = suspect_of(quarantine, job, i);
        if (suspect && suspect->probation) {
            suspect->probation--;
        }
    }
}

void suspects_record(struct batch_record *record, const struct job *job, size_t first, size_t end)
{
    record->job = record->job ? BATCH_MANY_JOBS : (uintptr_t)job;
    for (size_t i = first; i < end; i++) {
        const struct kernel *kernel = job->arrays.commands.items[i].kernel;
        if (kernel) {
            batch_record_add(record, context_kernel_use(job->context, kernel->fingerprint));
        }
    }
}

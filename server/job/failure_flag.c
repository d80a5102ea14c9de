// The flags lie among a job's readbacks, and are not sent.
#include "server/job/failure_flag.h"

#include "server/base/append.h"

struct range failure_flag_add(struct job *job, const struct error *failure)
{
    struct range flag = job_begin_readback(job, sizeof(uint32_t));
    const struct failure_flag added = {flag.offset, failure};
    array_add(&job->arrays.failure_flags, added, job->error);
    return flag;
}

const struct error *failure_flag_find(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.failure_flags.count; i++) {
        const struct failure_flag *flag = &job->arrays.failure_flags.items[i];
        const uint8_t *readback = gpu_span_data(job->areas[JOB_READBACK].slot.span);
        uint32_t value;
        memcpy(&value, readback + flag->offset, sizeof value);
        if (value) {
            return flag->failure;
        }
    }
    return NULL;
}

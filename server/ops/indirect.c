// Makes a client's group counts safe to dispatch with.
#include "server/ops/indirect.h"

#include <inttypes.h>

#include "server/ops/shader.h"

enum {
    COUNTS_BYTES = 3 * sizeof(uint32_t)
};

static const uint32_t code[] =
#include "clamp_groups.inc"
    ;

static const struct shader shader = {code, sizeof code, 1, COUNTS_BYTES};

struct range indirect_clamp(struct job *job, struct range counts)
{
    if (counts.size < COUNTS_BYTES) {
        error_set(job->error, STATUS_OUT_OF_RANGE,
                  "'@indirect' has %" PRIu64 " bytes, and needs three uint32", counts.size);
    }
    // The counts are copied first, because their offset may not be aligned for a binding.
    struct range safe = job_scratch(job, COUNTS_BYTES);
    job_copy(job, safe, range_part(counts, 0, COUNTS_BYTES));
    shader_launch(job, (struct variant){&shader}, &(struct use){safe, true},
                  job->device->info->groups, 1, 1);
    return safe;
}

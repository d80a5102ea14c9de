// The step `touch`, which stands for a write that was made outside the daemon, through a mapping or
// an export.
#include "server/ops/transfer/touch.h"

#include "server/base/append.h"
#include "server/ops/builtin.h"

void touch_use(struct job *job, struct use use)
{
    if (!job->error->status && array_add(&job->arrays.uses, use, job->error)) {
        const struct resource *resource = object_retain(use_resource(&use));
        job->uses_named |= resource->name != NULL;
        job->cost_ns += JOB_COMMAND_NS;
    }
}

static void expand(struct job *job, const struct argument *to)
{
    touch_use(job, argument_use(to, true));
}

static const struct argument_rule rule = {"to", ARGUMENT_RANGE, true, ARGUMENT_IN_OUT};

const struct builtin builtin_touch = {"touch", &rule, 1, expand};

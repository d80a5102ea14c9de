// A context is what jobs run under: a client has one, and so has each of the daemon's own jobs.
// A context's jobs take effect in the order in which they were added.
#pragma once

#include "server/base/owner.h"
#include "server/resource/buffer.h"

struct context {
    struct device *device;
    struct account *account; // NULL for the daemon's own, as is the owner
    struct owner *owner;
    uint64_t gpu_ns; // what its jobs have taken so far

    // The scheduler's.
    struct link waiting; // jobs that have not started
    struct link ready_link;
    size_t bulk_jobs; // unfinished ones on the bulk queue
    uint64_t bulk_ns; // its virtual time on the bulk queue: see schedule/fairness.h
    bool paused;      // none may start for now
};

static inline void context_init(struct context *context, struct device *device,
                                struct account *account, struct owner *owner)
{
    *context = (struct context){device, account, owner};
    list_init(&context->waiting);
    list_init(&context->ready_link);
}

static inline void context_add_time(struct context *context, uint64_t nanoseconds)
{
    context->gpu_ns += nanoseconds;
    if (context->owner) {
        context->owner->gpu_ns += nanoseconds;
    }
}

static inline struct kernel_use context_kernel_use(const struct context *context,
                                                   uint64_t fingerprint)
{
    return (struct kernel_use){fingerprint, context->owner->hash};
}

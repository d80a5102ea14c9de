// Has a busy engine look now and then at where its GPU's interrupts go, and keep off that core.
#pragma once

#include "server/base/interrupts.h"
#include "server/schedule/scheduler.h"

// Zero is the state before the first look.
struct affinity {
    struct interrupts interrupts;
    // The next look waits until more batches than this have finished, and for this time of the
    // loop.
    uint64_t after_batches;
    uint64_t after_ms;
};

// Call this in each turn of the loop. A look runs as a task, which `affinity` must outlive.
void affinity_tend(struct affinity *affinity, const struct scheduler *scheduler);

// Decides how long a wait polls for a reply before it sleeps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct spin {
    bool allowed;
    int64_t typical_wait_ns;
    uint64_t count; // of the waits so far
};

// Polling pays only if the daemon polls too, and has cores left to run on. A daemon that polls on a
// CPU device was configured to, so the number of cores is then ignored.
void spin_init(struct spin *spin, bool daemon_polls, bool device_is_cpu);

// Nanoseconds to poll for: enough to outlast a typical wait, or 0 if that would be too long.
int64_t spin_budget(const struct spin *spin);

void spin_learn(struct spin *spin, int64_t wait_ns);

// Decides how long a wait polls for a reply before it sleeps.
#include "client/lib/base/spin.h"

#include <sched.h>
#include <sys/param.h>

// Waking from poll takes about as long as a small job does. These trade CPU time for that delay.
enum {
    SHORTEST_SPIN_NS = 100000,
    LONGEST_SPIN_NS = 1000000,
    FEWEST_CORES_TO_SPIN = 4,
};

void spin_init(struct spin *spin, bool daemon_polls, bool device_is_cpu)
{
    cpu_set_t cores;
    bool has_cores = sched_getaffinity(0, sizeof cores, &cores) == 0 &&
                     CPU_COUNT(&cores) >= FEWEST_CORES_TO_SPIN;
    *spin = (struct spin){.allowed = daemon_polls && (has_cores || device_is_cpu)};
}

int64_t spin_budget(const struct spin *spin)
{
    if (!spin->allowed || spin->typical_wait_ns > LONGEST_SPIN_NS * 3 / 4) {
        return 0;
    }
    return MIN(SHORTEST_SPIN_NS + spin->typical_wait_ns * 3 / 2, LONGEST_SPIN_NS);
}

// A moving average. The cap lets it forget one long wait, such as a compilation, at once.
void spin_learn(struct spin *spin, int64_t wait_ns)
{
    wait_ns = MIN(wait_ns, (int64_t)LONGEST_SPIN_NS * 2);
    spin->typical_wait_ns += (wait_ns - spin->typical_wait_ns) / 4;
}

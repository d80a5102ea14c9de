// Guesses how long a job will hold the GPU, from what its kernels took before.
#include "server/schedule/estimate.h"

#include <math.h>

#include "server/resource/kernel.h"

static double kernel_groups(const struct command *command)
{
    return command->kernel ? (double)command->groups[0] * command->groups[1] * command->groups[2]
                           : 0;
}

double estimate_job(const struct job *job)
{
    double cost = job->cost_ns;
    for (size_t i = 0; i < job->arrays.commands.count; i++) {
        const struct command *command = &job->arrays.commands.items[i];
        if (command->kernel) {
            double each = command->kernel->ns_per_group;
            cost += each > 0 ? each * kernel_groups(command) : INFINITY;
        }
    }
    return cost;
}

static void set_rate(const struct job *job, size_t first, size_t end, double ns_per_group)
{
    for (size_t i = first; i < end; i++) {
        if (kernel_groups(&job->arrays.commands.items[i]) > 0) {
            job->arrays.commands.items[i].kernel->ns_per_group = ns_per_group;
        }
    }
}

// The kernels share the whole time, transfers included. That errs towards the bulk queue, where
// they are timed again.
void estimate_learn(const struct job *job, size_t first, size_t end, uint64_t nanoseconds)
{
    double groups = 0;
    for (size_t i = first; i < end; i++) {
        groups += kernel_groups(&job->arrays.commands.items[i]);
    }
    if (groups > 0) {
        set_rate(job, first, end, (double)(nanoseconds + 1) / groups);
    }
}

void estimate_forget(const struct job *job)
{
    set_rate(job, 0, job->arrays.commands.count, 0);
}

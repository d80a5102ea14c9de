// Estimates how long a job will hold the GPU.
#include "server/schedule/estimate.h"

#include <math.h>

#include "server/base/arithmetic.h"
#include "server/resource/program.h"

enum {
    // A timing says nothing of a dispatch that is more than this many times as large.
    REACH = 4,
    // What a timed batch takes that a job in a shared one does not.
    LAUNCH_NS = 6000,
    // A CPU device takes so long over any dispatch that none would count as small. Its times are
    // divided by this.
    CPU_SLOWNESS = 8,
    // A built-in that binds no more is quick on any GPU, and need not wait for the bulk queue to be
    // timed there.
    SMALL_BUILTIN_BYTES = 4 << 20,
};

static float groups_of(const struct command *command)
{
    return command->program
               ? (float)command->groups[0] * (float)command->groups[1] * (float)command->groups[2]
               : 0;
}

// How many times as large the command is as the timed one.
static float scale_of(const struct timing *timing, const struct command *command)
{
    float by_groups = groups_of(command) / timing->groups;
    float by_bytes = (command->bytes + 1) / (timing->bytes + 1);
    return by_groups > by_bytes ? by_groups : by_bytes;
}

// A smaller dispatch may take just as long, since a GPU runs its groups side by side.
static float predict(const struct timing *timing, const struct command *command)
{
    float scale = timing->groups > 0 ? scale_of(timing, command) : INFINITY;
    return scale > REACH ? INFINITY : timing->ns * (scale > 1 ? scale : 1);
}

static double estimate_dispatch(const struct command *command, const struct gpu_info *device)
{
    const struct program *program = command->program;
    float least = INFINITY;
    for (int i = 0; i < PROGRAM_TIMINGS; i++) {
        float predicted = predict(&program->timings[i], command);
        least = predicted < least ? predicted : least;
    }
    bool is_trusted = !command->kernel && command->bytes <= SMALL_BUILTIN_BYTES &&
                      !program->has_surprised && device->has_second_queue;
    return is_trusted ? 0 : least;
}

double estimate_job(struct job *job, uint64_t epoch)
{
    if (job->estimate_epoch != epoch) {
        double measured = 0;
        for (size_t i = 0; i < job->arrays.commands.count; i++) {
            const struct command *command = &job->arrays.commands.items[i];
            measured += groups_of(command) > 0 ? estimate_dispatch(command, job->device->info) : 0;
        }
        job->estimate_ns = measured > job->cost_ns ? measured : job->cost_ns;
        job->estimate_epoch = epoch;
    }
    return job->estimate_ns + job->clear_ns;
}

// The new timing replaces those of about its size, and any that it proves too low.
static void add_timing(const struct command *command, float nanoseconds)
{
    struct timing *timings = command->program->timings;
    struct timing kept[PROGRAM_TIMINGS] = {{groups_of(command), command->bytes, nanoseconds}};
    for (int i = 0, count = 1;
         i < PROGRAM_TIMINGS && count < PROGRAM_TIMINGS && timings[i].groups > 0; i++) {
        float scale = scale_of(&timings[i], command);
        if ((scale < 0.5F || scale > 2) && predict(&timings[i], command) >= nanoseconds / 2) {
            kept[count++] = timings[i];
        }
    }
    memcpy(timings, kept, sizeof kept);
}

// The dispatches share the whole time by their groups, transfers included. That errs towards the
// bulk queue, where they are timed again.
void estimate_learn(const struct job *job, size_t first, size_t end, uint64_t nanoseconds)
{
    const struct command *commands = job->arrays.commands.items;
    float groups = 0;
    for (size_t i = first; i < end; i++) {
        groups += groups_of(&commands[i]);
    }
    nanoseconds -= smaller(nanoseconds, LAUNCH_NS);
    nanoseconds /= job->device->info->is_cpu ? CPU_SLOWNESS : 1;
    for (size_t i = first; i < end; i++) {
        if (commands[i].program && groups_of(&commands[i]) > 0) {
            add_timing(&commands[i], (float)nanoseconds * groups_of(&commands[i]) / groups);
        }
    }
}

void estimate_forget(const struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count; i++) {
        struct program *program = job->arrays.commands.items[i].program;
        if (program) {
            memset(program->timings, 0, sizeof program->timings);
            program->has_surprised = true;
        }
    }
}

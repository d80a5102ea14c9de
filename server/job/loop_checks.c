// The engine's side of the loop checks in clients' kernels.
#include "server/job/loop_checks.h"

#include <stdatomic.h>

#include "server/compile/loops/status.h"
#include "server/resource/kernel.h"

struct use loop_checks_bind(struct job *job)
{
    static const uint32_t zeros[LOOP_STATUS_WORDS];
    return (struct use){job_uniforms(job, zeros, sizeof zeros), true};
}

// NULL if the command has no checks.
static volatile uint32_t *status_of(const struct job *job, size_t index)
{
    const struct command *command = &job->arrays.commands.items[index];
    if (!command->kernel || !command->kernel->interface.checks_loops) {
        return NULL;
    }
    size_t use = command->first_use + command->kernel->interface.binding_count - 1;
    return gpu_span_data(range_span(job->arrays.uses.items[use].range));
}

static void end_writing(struct job *job)
{
    job->has_new_uniforms = true;              // so that its next run starts from zeros
    atomic_thread_fence(memory_order_seq_cst); // the CPU holds writes to a device back otherwise
}

bool loop_checks_see_running(struct job_part part)
{
    bool has_run = false;
    for (size_t i = part.first; i < part.end; i++) {
        volatile uint32_t *status = status_of(part.job, i);
        if (status && status[LOOP_RUNNING]) {
            status[LOOP_RUNNING] = 0;
            has_run = true;
        } else if (status) {
            status[LOOP_REQUEST] = LOOP_REQUEST_REPORT;
        }
    }
    end_writing(part.job);
    return has_run;
}

void loop_checks_stop(struct job *job)
{
    for (size_t i = 0; i < job->arrays.commands.count; i++) {
        volatile uint32_t *status = status_of(job, i);
        if (status) {
            status[LOOP_REQUEST] = LOOP_REQUEST_STOP;
        }
    }
    end_writing(job);
    job->is_stopped = true;
}

void loop_checks_find_cut(struct job_part part)
{
    for (size_t i = part.first; i < part.end && !part.job->is_stopped; i++) {
        const volatile uint32_t *status = status_of(part.job, i);
        if (status && status[LOOP_CUT]) {
            loop_checks_stop(part.job);
        }
    }
}

// The first dispatch that left a loop, or else the first that saw a request. SIZE_MAX for none.
static size_t find_culprit(const struct job *job)
{
    size_t culprit = SIZE_MAX;
    for (size_t i = 0; i < job->commands_submitted; i++) {
        const volatile uint32_t *status = status_of(job, i);
        if (status && (status[LOOP_LONGEST] || status[LOOP_CUT])) {
            return i;
        }
        if (status && status[LOOP_RUNNING] && culprit == SIZE_MAX) {
            culprit = i;
        }
    }
    return culprit;
}

void loop_checks_explain(const struct job *job, double time_limit, struct error *error)
{
    char cause[100];
    snprintf(cause, sizeof cause, "the job ran past the time limit of %g s (kilnd --job-timeout)",
             time_limit);
    size_t culprit = find_culprit(job);
    if (culprit == SIZE_MAX) {
        error_set(error, STATUS_TIMED_OUT, "%s", cause);
        return;
    }
    const volatile uint32_t *status = status_of(job, culprit);
    const struct interface *interface = &job->arrays.commands.items[culprit].kernel->interface;
    uint32_t number = status[LOOP_LONGEST] & LOOP_HIGHEST_NUMBER;
    struct text place = interface_loop_place(interface, number ? number : 1);
    if (status[LOOP_CUT]) {
        error_set(error, STATUS_TIMED_OUT,
                  "%.*s: this loop of kernel '%.*s' was cut short: the device's driver ends a "
                  "thread's loops after %u turns in all. Use a GPU or a newer Mesa, or spread the "
                  "work over more threads",
                  TEXT_ARGUMENTS(place), TEXT_ARGUMENTS(interface->name), job->device->loop_limit);
    } else if (number) {
        error_set(error, STATUS_TIMED_OUT, "%.*s: this loop of kernel '%.*s' was stopped: %s",
                  TEXT_ARGUMENTS(place), TEXT_ARGUMENTS(interface->name), cause);
    } else {
        error_set(error, STATUS_TIMED_OUT,
                  "kernel '%.*s', whose first loop is at %.*s, was stopped between its groups: %s",
                  TEXT_ARGUMENTS(interface->name), TEXT_ARGUMENTS(place), cause);
    }
}

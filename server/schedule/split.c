// Cuts a bulk job into parts.
#include "server/schedule/split.h"

#include "server/base/arithmetic.h"
#include "server/debug/report.h"
#include "server/schedule/recorder.h"

// A smaller copy takes less time than passing the job to another engine and back.
enum {
    LEAST_ENGINE_COPY_BYTES = 1 << 20
};

// Where the job next goes on from one of the client's kernels to another.
static size_t kernel_change(const struct job *job)
{
    const struct kernel *first = NULL;
    size_t end = job->commands_submitted;
    for (; end < job->arrays.commands.count; end++) {
        const struct kernel *kernel = job->arrays.commands.items[end].kernel;
        first = first ? first : kernel;
        if (kernel && kernel != first) {
            break;
        }
    }
    return end;
}

// After a run of reads, so that their data leaves while the rest of the job runs.
static size_t end_of_reads(const struct job *job)
{
    size_t end = 0;
    for (size_t i = job->readbacks_sent; i < job->arrays.readbacks.count; i++) {
        size_t after_read = job->arrays.readbacks.items[i].commands;
        if (end && after_read > end + 1) {
            break;
        }
        end = after_read > job->commands_submitted ? after_read : 0;
    }
    return end ? end : job->arrays.commands.count;
}

// A latency batch cannot end until the copies that fill the bus ahead of it have.
static size_t end_of_slice(const struct job *job, size_t end)
{
    uint64_t bytes = 0;
    for (size_t i = job->commands_submitted; i < end; i++) {
        const struct command *command = &job->arrays.commands.items[i];
        const struct use *uses = job->arrays.uses.items + command->first_use;
        if (command->kind == COMMAND_COPY && job_crosses_bus(uses[0].range, uses[1].range)) {
            bytes += uses[0].range.size;
        }
        if (bytes >= JOB_SLICE_BYTES) {
            return i + 1;
        }
    }
    return end;
}

unsigned split_engine(const struct job *job, size_t command)
{
    const struct command *copy = &job->arrays.commands.items[command];
    const struct use *uses = job->arrays.uses.items + copy->first_use;
    if (copy->kind != COMMAND_COPY || uses[0].range.size < LEAST_ENGINE_COPY_BYTES ||
        !job_crosses_bus(uses[0].range, uses[1].range)) {
        return 0;
    }
    return use_resource(&uses[0])->on_host ? GPU_DOWNLOADS : GPU_UPLOADS;
}

static size_t engine_change(const struct job *job, size_t end)
{
    size_t next = job->commands_submitted;
    while (next < end && split_engine(job, next) == split_engine(job, job->commands_submitted)) {
        next++;
    }
    return next;
}

size_t split_part_end(const struct job *job, bool by_engine, bool slices)
{
    size_t end = smaller(end_of_reads(job), job->commands_submitted + RECORDER_COMMANDS);
    end = smaller(end, report_step_end(job, job->commands_submitted));
    if (by_engine) {
        end = engine_change(job, end);
    }
    if (slices && !job->wants_time) {
        end = end_of_slice(job, end);
    }
    return job->isolated ? smaller(end, kernel_change(job)) : end;
}

// A job's report: what its kernels print, what the sanitizer finds in them, and how long each step
// takes. "Reports" in docs/protocol.md describes its message.
//
// Expanding a job adds the commands that clear each kernel's extra buffers, and that copy them to
// the job's readback area. When the job has run, report_write turns those copies into text.
#pragma once

#include "server/debug/text.h"
#include "server/job/argument.h"
#include "server/resource/kernel.h"

// A dispatch of a kernel that prints or is sanitized.
struct reported_dispatch {
    struct kernel *kernel;
    uint32_t step;
    uint64_t shadow_copy;      // where the start of its shadow buffer is in the readback area
    uint64_t print_count_copy; // likewise, how much the job had printed by its end
    // For each resource: 0, or one more than the index of another that shares its cells.
    uint8_t aliases[LIMIT_KERNEL_RESOURCES];
};

struct step_time {
    size_t end_command;
    uint64_t nanoseconds;
};

struct report {
    struct object object;
    ARRAY(struct reported_dispatch) dispatches;
    note_list notes; // on what the sanitizer could not check
    struct buffer *printed;
    uint64_t printed_copy;
    uint32_t step; // the one that is being expanded
    size_t instrumented_steps;
    size_t commands; // of the job, up to the last that makes a copy for the report

    bool is_profiled;
    ARRAY(struct step_time) times;
};

// NULL for a job that has none.
static inline struct report *job_report(const struct job *job)
{
    return (struct report *)job->report;
}

// ---- While the job is expanded. Failures go to job->error.

// The steps after the first `instrumented_steps` have no kernel that prints or is sanitized.
enum status report_begin(struct job *job, size_t instrumented_steps, bool is_profiled);

// As job_launch, for a kernel that has instrumentation. This fills in the bindings of that
// among `uses`. `resources` has the step's argument for each of the others.
void report_launch(struct job *job, struct launch launch, struct use *uses,
                   const uint8_t *constants, const struct argument *resources);

void report_end_step(struct job *job);

// ---- While it runs. A profiled job's steps each have a batch to themselves.

// The end of the step that has this command, or SIZE_MAX if the job is not profiled.
size_t report_step_end(const struct job *job, size_t command);

// Takes the time of a batch that started with that command.
void report_add_time(const struct job *job, size_t command, uint64_t nanoseconds);

// ---- Afterwards

// Writes the report's message. Returns false if it says nothing, or if the job was stopped before
// it had made the copies.
bool report_write(const struct job *job, struct writer *writer);

// One pass over a list of steps, with its repeats and swaps written out, as a prepared job.
#pragma once

#include "client/cli/jobfile/plan.h"

// Which buffer each resource's name stands for. Swaps change it.
struct arrangement {
    kiln_buffer *buffers[PLAN_MOST_NAMES];
};

// An argument that is $frame or $time.
struct clock_argument {
    kiln_argument *argument;
    kiln_clock clock;
};

// Where one read's bytes land.
struct capture {
    const struct step *step;
    uint32_t counter;
    uint8_t data[];
};

struct batch {
    struct plan *plan;
    uint64_t frame; // the one that it was recorded for
    struct arrangement before, after;
    kiln_job *job;
    ARRAY(const struct step *) origins; // of each of the job's steps
    ARRAY(struct clock_argument) clock_arguments;
    ARRAY(struct capture *) captures;
    size_t bytes_read;
};

// Records a batch, and has the daemon check it. Returns NULL with an error.
struct batch *batch_create(struct plan *plan, const struct steps *steps, uint64_t frame,
                           const struct arrangement *before);
void batch_destroy(struct batch *batch);

// Adds one run or built-in to the caller's job, where its arguments can still be changed.
kiln_step *batch_record_alone(struct plan *plan, const struct step *step, uint64_t frame,
                              const struct arrangement *arrangement, kiln_job *job);

// Whether recording the frame's steps anew would give the same job.
bool batch_serves(const struct batch *batch, uint64_t frame, const struct arrangement *before);

// Sets $frame and $time for later runs.
void batch_set_frame(struct batch *batch, uint64_t frame);

// Writes the files of a run that has just completed.
enum status batch_write(const struct batch *batch, uint64_t frame);

// Adds the times of a run's steps to a profile.
void batch_profile(const struct batch *batch, uint64_t frame, const kiln_report *report,
                   struct profile *profile);

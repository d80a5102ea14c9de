// A viewed job: its plan, and how far it has run.
#pragma once

#include "client/cli/jobfile/batch.h"
#include "client/cli/view/controls.h"

enum {
    SIMULATION_BATCHES = 16 // distinct frames that stay prepared
};

struct simulation {
    struct plan plan;
    struct controls controls;
    struct arrangement arrangement; // after the frames that have run
    uint64_t frame;
    uint64_t version; // of the resource that the job runs `on`, after the last frame
    bool runs_finish; // after each frame
    struct batch *batches[SIMULATION_BATCHES];
    size_t batch_count;
};

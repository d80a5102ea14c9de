// Collects the GPU's time for each step, for --profile's table and --trace's file.
#pragma once

#include <stdio.h>

#include "client/cli/core/command.h"

// A step as the user wrote it. A repeat or a later frame runs it again.
struct profile_step {
    char *name;
    char *place; // in a job file, or empty
    uint64_t runs, total_ns, longest_ns;
};

// One run of a step.
struct profile_event {
    size_t step;
    uint64_t frame, start_ns, duration_ns;
};

struct profile {
    bool keeps_events;
    ARRAY(struct profile_step) steps;
    ARRAY(struct profile_event) events;
    uint64_t end_ns;  // of the latest event
    uint64_t skipped; // events past the most that are kept
};

// Returns the new step's index.
size_t profile_add_step(struct profile *profile, const char *name, const char *place,
                        struct error *error);

// An event that would start before the end of the one before is moved to there.
void profile_add_event(struct profile *profile, struct profile_event event, struct error *error);

void profile_print(const struct profile *profile, FILE *stream);

// Writes Chrome's trace format.
void profile_write_trace(const struct profile *profile, FILE *stream, struct error *error);

void profile_free(struct profile *profile);

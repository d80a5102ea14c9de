// Records commands from many jobs into one batch, by barrier level: see resource/hazards.h.
#pragma once

#include "server/job/job.h"
#include "server/schedule/footprint.h"

// More commands in a batch would save few submits, and make the first of them wait longer.
enum {
    RECORDER_COMMANDS = 4096,
    RECORDER_BUNDLES = 8
};

// Dispatches of one level that wait for more of their kind.
struct open_bundle {
    uint32_t count;
    const struct command *commands[GPU_BUNDLE_JOBS];
};

struct recorder {
    bool bundles_at_all;
    bool bundles_always;   // even when that shows no gain
    uint64_t bundled_ever; // dispatches
    struct gpu_queue *queue;
    struct footprint *footprint;
    bool has_only_dispatches; // direct ones
    bool launches_nothing;    // each dispatch gets no groups
    struct open_bundle bundles[RECORDER_BUNDLES];
    size_t bundle_count;
    size_t bundled;        // commands of this batch
    uint32_t slow_streak;  // of batches whose bundles were no gain
    uint64_t rest_batches; // how many more go without bundles
    struct hazards hazards;
    size_t command_count;
    uint32_t last_level;
    struct command *in_level[RECORDER_COMMANDS + 1];
};

// Notes in `footprint` what the batch touches.
void recorder_begin(struct recorder *recorder, struct gpu_queue *queue,
                    struct footprint *footprint);

// The command takes effect after all that were added before it.
void recorder_add(struct recorder *recorder, struct command *command);

void recorder_end(struct recorder *recorder);

// Tells how long, at the least, a batch took that had so many commands in bundles, and so many in
// all.
void recorder_learn(struct recorder *recorder, size_t bundled, size_t commands,
                    uint64_t nanoseconds);

// One client's part of `kiln bench`: keeps depth jobs in flight, times them and checks them.
#pragma once

#include "client/cli/bench/histogram.h"
#include "client/cli/core/command.h"

struct tally {
    uint64_t jobs;           // each was checked at the pixels that changed just before it
    uint64_t verified_whole; // those that were also checked at every pixel
    uint64_t wrong;          // those that failed either check
    uint64_t finished_ns;    // when the last one completed
    struct histogram latency_ns;
};

struct load_desc {
    struct extent size;
    uint32_t in_flight;
    bool hlsl;      // a user's kernel does the work, instead of the built-in
    bool scattered; // the same, but a simpler one
};

struct load;

// Works on call->client. This and load_run record failures in call->error.
struct load *load_create(struct invocation *call, const struct load_desc *desc, uint64_t seed);
void load_destroy(struct load *load);

// Submits jobs until the deadline, though always at least one, and waits for them all.
enum status load_run(struct load *load, uint64_t deadline_ns, struct tally *tally);

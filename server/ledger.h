// What outlasts an engine: memory that the supervisor maps, and shares with one engine after
// another. It holds no pointers, and only one process writes it at a time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/error.h"

enum {
    HISTOGRAM_BUCKETS = 27,
    LEDGER_BATCHES = 8,
    LEDGER_BATCH_KERNELS = 32,
    LEDGER_SUSPECTS = 1024,
};

// Bucket n counts what took under 2^n microseconds and fits no earlier one. The last has no bound.
struct histogram {
    uint64_t buckets[HISTOGRAM_BUCKETS];
    uint64_t sum_ns;
};

static inline void histogram_add(struct histogram *histogram, uint64_t nanoseconds)
{
    int bucket = 63 - __builtin_clzll(nanoseconds / 1000 * 2 + 1);
    histogram->buckets[bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1]++;
    histogram->sum_ns += nanoseconds;
}

struct counters {
    uint64_t jobs[STATUSES]; // clients' jobs and streams' frames, by how they ended
    struct histogram queue_time;
    struct histogram gpu_time;
    uint64_t bytes_written; // by jobs' write steps,
    uint64_t bytes_read;    // and their read steps
    uint64_t restarts;
    uint64_t refused_handshakes;
};

// One owner's use of one kernel: see blame.h.
struct mark {
    uint64_t kernel;
    uint64_t owner;
};

#define NOTE_MANY_JOBS UINTPTR_MAX

// The clients' kernels in a batch that is on the GPU.
struct batch_note {
    uintptr_t job; // tells the batch's only job from others. 0 if there is no batch
    uint32_t count;
    struct mark marks[LEDGER_BATCH_KERNELS];
};

struct suspect {
    struct mark mark;
    uint32_t strikes;   // failures while it ran alone
    uint32_t probation; // how many more times it must run alone
};

struct ledger {
    struct counters counters;
    bool has_had_gpu;
    // Set by an engine that gives up, or by the supervisor for one that crashed. An engine that was
    // killed from outside leaves its kernels blameless.
    bool engine_faulted;
    struct batch_note on_gpu[LEDGER_BATCHES];
    struct suspect suspects[LEDGER_SUSPECTS];
    uint64_t suspects_added;
};

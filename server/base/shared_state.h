// The state that outlasts an engine: memory that the supervisor maps, and shares with one engine
// after another. It holds no pointers, and only one process writes it at a time.
#pragma once

#include "server/base/quarantine.h"

enum {
    HISTOGRAM_BUCKETS = 27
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
    uint64_t bytes_written; // by jobs' write steps
    uint64_t bytes_read;    // by jobs' read steps
    uint64_t restarts;
    uint64_t refused_handshakes;
};

struct shared_state {
    struct counters counters;
    bool has_had_gpu; // so that an engine that finds only a CPU device knows that one was lost
    struct quarantine quarantine;
};

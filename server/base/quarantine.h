// Finds the kernels that make an engine fail, and keeps them from doing so again and again.
//
// The engine records which kernels are on the GPU, in memory that outlasts it. After a failure the
// next engine reads the records. A kernel that was on the GPU alone gets a strike, and is refused
// after two. All that were there go on probation: they run alone for a while, so that the next
// failure has only one suspect.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
    QUARANTINE_BATCHES = 16,
    QUARANTINE_BATCH_KERNELS = 32,
    QUARANTINE_SUSPECTS = 1024,
};

// One owner's use of one kernel. Each is judged apart, so that nobody can get another owner's
// kernel refused by misusing it.
struct kernel_use {
    uint64_t kernel; // its source's fingerprint
    uint64_t owner;  // the hash of its name
};

// The clients' kernels in a batch that is on the GPU.
struct batch_record {
    uintptr_t job; // identifies the batch's only job. 0 if there is no batch
    uint32_t count;
    struct kernel_use uses[QUARANTINE_BATCH_KERNELS];
};

#define BATCH_MANY_JOBS UINTPTR_MAX

struct suspect {
    struct kernel_use use;
    uint32_t strikes;   // failures while it ran alone
    uint32_t probation; // how many more times it must run alone
};

struct quarantine {
    // Set by an engine that gives up, or by the supervisor for one that crashed. It stays false
    // after a kill from outside, which is no kernel's fault.
    bool engine_faulted;
    struct batch_record on_gpu[QUARANTINE_BATCHES];
    struct suspect suspects[QUARANTINE_SUSPECTS];
    uint64_t suspects_added;
};

// Updates the suspects from the last engine's records, and clears those.
void quarantine_review(struct quarantine *quarantine);

// Whether any owner's use of the kernel with this fingerprint is a suspect.
bool quarantine_knows(const struct quarantine *quarantine, uint64_t fingerprint);

// NULL if the use is no suspect.
struct suspect *quarantine_find(struct quarantine *quarantine, struct kernel_use use);

// Fails for a suspect with two strikes. Accepts NULL.
enum status quarantine_check(const struct suspect *suspect, struct text kernel,
                             struct error *error);

// Leaves `record` as the only one. Safe in a signal handler.
void quarantine_single_out(struct quarantine *quarantine, struct batch_record record);

void batch_record_add(struct batch_record *record, struct kernel_use use);

static inline void batch_record_clear(struct batch_record *record)
{
    record->job = 0;
    record->count = 0;
}

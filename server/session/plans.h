// A plan is a prepared job that has been checked and expanded once, and is run again and again.
//
// When a run ends, its job is kept with its commands and its memory. A later run that has the same
// ranges and sizes takes that job, patches its kernels' parameters, and submits it as it is. So a
// client that goes round a ring of slots has a plan for each slot, and one more for each run of a
// slot that is in flight at once.
#pragma once

#include "proto/record.h"
#include "server/job/job.h"

struct prepared;

// The changes of a run that came as records.
struct run_changes {
    const struct change_record *records;
    size_t count;
};

// A client's plans that are not in flight. Zero is empty.
struct plans {
    struct link *buckets; // by hash, once there has been a plan
    struct link by_age;
    uint64_t bytes;          // of all its plans, those in flight too
    uint64_t epoch;          // a plan that was made in an earlier one is not run again
    uint64_t resource_epoch; // the device's, as last seen
    uint32_t misses;
};

// The job of a plan that suits the run, patched and ready to submit; or NULL.
struct job *plans_take(struct plans *plans, struct device *device, const struct prepared *prepared,
                       struct run_changes changes);

// Makes a plan of a job that has just been expanded with these changes and submitted, if it can be
// run again and there is room.
void plans_adopt(struct plans *plans, const struct prepared *prepared, struct run_changes changes,
                 struct job *job);

// Takes back a plan's job, once it has ended or could not be submitted.
void plans_return(struct plans *plans, struct job *job);

// Drops all plans, those in flight once they end. Plans hold on to objects and know them by id, so
// call this when an id is released.
void plans_forget(struct plans *plans);

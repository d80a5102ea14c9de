// Divides the GPU's time among owners by their weights, however many connections each has.
//
// The bulk queue uses start-time fair queueing. Each owner has a virtual time, which rises by what
// its jobs take, divided by its weight, and the lowest goes next. Its contexts take turns in the
// same way. An idle one saves nothing up: its time is raised to that of the last to start.
//
// The latency queue uses deficit round robin. While several owners have jobs waiting, each batch
// gives each of them credit by its weight, and its jobs' estimates use that up.
#pragma once

#include "server/schedule/ready_queue.h"

struct fairness {
    struct share own;  // of the daemon's own jobs
    uint64_t clock_ns; // the virtual time of the owner that last started on the bulk queue
    uint64_t round;
    uint32_t greatest_weight; // of this round's owners; 0 if there is only one
};

// Whether `a` has a better right to the bulk queue than `b`, which has waited longer.
bool fairness_precedes(struct fairness *fairness, const struct context *a, const struct context *b);
void fairness_start_bulk(struct fairness *fairness, struct context *context);
void fairness_charge_bulk(struct fairness *fairness, struct context *context, uint64_t nanoseconds);

// Starts a round of the latency queue.
void fairness_begin_round(struct fairness *fairness, const struct ready_queue *ready);

// What the context's owner has left in this round. A job may start while that is above zero.
double *fairness_credit(struct fairness *fairness, const struct context *context);

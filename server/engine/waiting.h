// Jobs that have been admitted and have not started: the only ones that can still end with no
// effect.
#pragma once

#include "server/engine/job.h"

void waiting_add(struct scheduler *scheduler, struct job *job);

// The client's oldest, after ending any that are past their deadlines. NULL if it has none.
struct job *waiting_first(struct client *client, uint64_t now);

// Takes a job off its client's queue, and moves the client to `served` if it has more.
void waiting_take(struct job *job, struct link *served, uint64_t now);

// Records in `verdict` why the job must end, if it must.
typedef void waiting_judge_fn(const struct job *job, const void *context, struct error *verdict);
void waiting_sift_all(struct scheduler *scheduler, waiting_judge_fn *judge, const void *context);

// Ends them as not run.
void waiting_drop(struct client *client);

// Ends those of all clients that are past their deadlines, if it is time to look.
void waiting_expire(struct scheduler *scheduler, uint64_t now);

request_fn waiting_cancel_request;

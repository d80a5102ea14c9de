// Turns a job into requests.
#pragma once

#include "client/lib/job.h"
#include "client/lib/request.h"
#include "client/lib/wait.h"

// Queues one run for a blocking call, with the copying that its mirrored buffers need. With
// `lends`, its writes go by request_lend.
enum status submit_awaited(kiln_job *job, struct waiter *waiter, bool lends, struct error *error);

// Finds what is wrong with a job without asking the daemon.
enum status submit_check(const kiln_job *job, struct error *error);

// Writes one run of a job that has passed that check, and nothing else. The request is still to be
// queued. `receiver` is the `user` of the job's kiln_data_fn callbacks.
struct request *submit_begin(const kiln_job *job, void *receiver, bool lends, struct error *error);

// Two parts of that, for streams: a prepared job's `changes`, and the holding of what it names.
void submit_write_changes(struct writer *writer, const kiln_job *job);
void submit_hold_objects(struct request *request, const kiln_job *job);

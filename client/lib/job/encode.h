// Checks a job, and writes it as a request.
#pragma once

#include "client/lib/job/job.h"

// Finds what is wrong with a job without asking the daemon.
enum status encode_check(const kiln_job *job, struct error *error);

// Writes one run of a job that has passed that check, and nothing else. The request is still to be
// queued. `receiver` is the `user` of the job's kiln_data_fn callbacks.
struct request *encode_run(const kiln_job *job, void *receiver, bool borrows, struct error *error);

// Parts of encode_run: the steps (as a `prepare` message if the job has an id), a prepared job's
// changed arguments, and the references that keep the job's objects alive for the request.
void encode_job(struct writer *writer, const kiln_job *job);
void encode_changes(struct writer *writer, const kiln_job *job);
void encode_hold_objects(struct request *request, const kiln_job *job);

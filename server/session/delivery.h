// Submits clients' jobs, and sends them the results.
#pragma once

#include "server/session/client.h"

// Submits a job that has its operations and its tag. After a failure, which may be STATUS_BUSY, the
// job is still the caller's.
enum status delivery_submit(struct client *client, struct job *job);

// For a job that answers a request: its reads are sent as they are done, and then one reply.
extern const struct job_operations delivery_operations;

// Sends those of the job's reads that its first `commands` commands have made.
void delivery_send_reads(struct client *client, struct job *job, size_t commands);

// For a job that has run: sends its report, unless that says nothing. It comes after the reads.
void delivery_send_report(struct client *client, const struct job *job);

// Counts a job's end for the metrics. `failure` is NULL for a success.
void delivery_count(struct client *client, const struct job *job, const struct error *failure);

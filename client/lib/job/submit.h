// Submits, runs and prepares jobs.
#pragma once

#include "client/lib/core/wait.h"
#include "client/lib/job/job.h"

// Queues one run for a blocking call, with the copying that its mirrored buffers need. With
// `borrows`, its writes go by request_borrow.
enum status submit_awaited(kiln_job *job, struct waiter *waiter, bool borrows, struct error *error);

// What named resources ask of the jobs that use them: permission, a new version for each that a
// job may write, and a wait for whoever needs the present contents first.
#pragma once

#include "server/job/job.h"

// Checks the job's uses of named resources, adds the copies that durable ones need, and wraps the
// job's operations in ones that do the rest. Failures go to job->error.
enum status guard_job(struct job *job);

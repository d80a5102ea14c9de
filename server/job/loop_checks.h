// The engine's side of the loop checks in clients' kernels: see compile/loops/guard.h.
//
// Each dispatch of such a kernel has its status words among the job's uniforms, which is device
// memory that the CPU can reach while the job runs. The CPU's reads of it are slow, so it looks
// only at jobs that have run for long, and on a device whose driver cuts loops.
#pragma once

#include "server/job/job.h"

// A run of a job's commands.
struct job_part {
    struct job *job;
    size_t first, end;
};

// The kernel's last binding.
struct use loop_checks_bind(struct job *job);

// Whether a kernel has run since the last call. The first call only starts the watch.
bool loop_checks_see_running(struct job_part part);

// Has the job's threads leave their loops and its later groups do nothing, and sets `is_stopped`.
void loop_checks_stop(struct job *job);

// For commands that have ended: stops the job if the driver has cut one of their loops short.
void loop_checks_find_cut(struct job_part part);

// The failure of a job that was stopped, and has ended.
void loop_checks_explain(const struct job *job, double time_limit, struct error *error);

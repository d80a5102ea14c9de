// Runs a plan: its setup, its frames and its finish.
#pragma once

#include "client/cli/jobfile/plan.h"

// The daemon checks the setup, the frames and the finish before any of them runs. With --check,
// none runs. The debugger takes each run's report.
enum status runner_run(struct plan *plan, struct debugger *debugger);

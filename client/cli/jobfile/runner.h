// Runs a plan: its setup, its frames and its finish.
#pragma once

#include "client/cli/jobfile/plan.h"

// The daemon checks all three before any runs. With --check, that is all.
enum status runner_run(struct plan *plan);

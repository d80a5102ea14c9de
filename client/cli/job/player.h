// Runs a plan: its setup, its frames and its finish.
#pragma once

#include "client/cli/job/plan.h"

// The daemon checks all three before any runs. With --check, that is all.
enum status player_run(struct plan *plan);

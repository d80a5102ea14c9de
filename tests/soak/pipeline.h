// The soak's watchers and stages.
#pragma once

#include "tests/soak/soak.h"

// Sends checked frames through a stage to a watch until the round is over, and starts again
// whenever the engine is killed.
void pipeline_run(struct board *board, uint32_t number);

// Watches a pipeline and adds a stage to it, takes nothing, and then kills its own process.
void pipeline_follow_and_die(struct board *board, uint32_t number);

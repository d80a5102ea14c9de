// The sources of a viewed job: its draws, its pictures and its resources.
#pragma once

#include "client/cli/view/job_state.h"
#include "client/cli/view/scene.h"

// A failure is recorded in the plan's error.
void job_sources_add(struct scene *scene, struct simulation *simulation);

// Call it after a frame, whose swaps change the buffer that a resource's name stands for.
void job_sources_update(struct scene *scene, const struct simulation *simulation);

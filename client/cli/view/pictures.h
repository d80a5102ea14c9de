// Prepares a job for viewing: its PNG files become pictures on the GPU, made in every frame.
#pragma once

#include "client/cli/jobfile/plan.h"

bool step_writes_picture(const struct step *step);
bool step_is_draw(const struct step *step);

// Gives each frame's read of a picture its snapshot. If the steps that make the pictures run only
// in some frames, and cannot affect the other steps, it has them run in all.
enum status pictures_prepare(struct plan *plan);

// Whether `finish` only makes pictures, so that it may run after each frame.
bool pictures_come_from_finish(const struct plan *plan);

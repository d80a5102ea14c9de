// Gives a texture what it takes to be drawn into, when a job first does that.
#pragma once

#include "server/engine/job.h"

// `desc` has the shaders. Until the canvas is made, the job fails with STATUS_BUSY.
void canvas_require(struct job *job, struct buffer *texture, const struct gpu_canvas_desc *desc);

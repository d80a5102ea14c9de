// The compute rasteriser, which draws a scene without the graphics pipeline.
#pragma once

#include "server/ops/render/scene.h"

bool raster_supports(const struct gpu_info *device, enum texel_format format);

// Adds the commands that draw over the whole of `to`, once the scene's view has been written.
void raster_draw(struct job *job, const struct scene *scene, const struct argument *to);

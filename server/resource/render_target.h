// Gives a texture the attachments and the pipeline to be drawn into, when a job first draws.
#pragma once

#include "server/resource/texture.h"

// `desc` has the shaders. Returns STATUS_BUSY until the render target is made.
enum status render_target_require(struct texture *texture,
                                  const struct gpu_render_target_desc *desc, struct waiter *waiter,
                                  struct error *error);

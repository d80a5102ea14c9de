// The loop of `kiln view`.
#pragma once

#include "client/cli/view/scene.h"

// Serves the page on `address` and runs the scene's frames, until Ctrl-C or SIGTERM.
enum status viewer_run(struct scene *scene, const char *address);

// A scene of one array: a named buffer or texture, whose versions are its frames, or a file.
#pragma once

#include "client/cli/view/scene.h"

extern const struct scene_type data_scene;

// A scene of a job file, whose frames run one at a time. The invocation's settings must begin with
// a struct job_options.
#pragma once

#include "client/cli/view/scene.h"

extern const struct scene_type simulation_scene;

// Chooses the first camera for a model, which does not say which way is up. A scan's surfaces face
// the cameras that saw them, and floors and tables face up, so its mean normal tells both.
#pragma once

#include <jansson.h>

#include "client/cli/geometry/model.h"

// Zero knows nothing.
struct facing {
    double sum[3]; // of the normals, each as long as its weight
    double weight;
};

// Takes the triangles, by their areas, or else the normals.
struct facing facing_of(const struct model *model);

// Gives the page's camera settings, or NULL when out of memory.
json_t *facing_camera(const struct facing *facing);

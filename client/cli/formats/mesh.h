// Binary PLY triangle meshes of grids.
#pragma once

#include "client/cli/formats/format.h"

// Writes float32 of shape (grids, rows, columns, 6): each vertex's position, then its normal. The
// triangles run anticlockwise as seen with the columns going right and the rows going down.
extern const struct format format_mesh;

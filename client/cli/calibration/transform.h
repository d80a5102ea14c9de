// Reads one transform: a camera's pose, or the way from one camera's frame to another's.
#pragma once

#include "client/cli/geometry/pose.h"

// Reads 3 or 4 rows of 4 numbers from an array's file, or a matrix or a rotation and a translation
// from YAML or JSON. Errors name the file.
enum status transform_read(const char *path, struct pose *pose, struct error *error);

// Points out geometry that is possible, and more likely a mistake. Each kind of warning is printed
// once, whichever thread meets it.
#pragma once

#include "client/cli/calibration/camera.h"
#include "client/cli/geometry/pose.h"

// Of a pose that is no rotation, or lies too far out for float32. `what` begins the sentence.
void warn_of_pose(const struct pose *pose, const char *what);

// Of coordinates that are this far from the origin.
void warn_of_distance(double distance, const char *what);

// Of a transform between two cameras that is missing (NULL), is no rotation or is very long.
void warn_of_color_transform(const struct pose *transform);

// Of a principal point that does not suit an image of this size.
void warn_of_centre(const struct camera *camera, const char *source, uint64_t width,
                    uint64_t height);

// Of a scale that puts a map's typical pixel absurdly far or near.
void warn_of_scale(enum scalar type, const uint8_t *pixels, uint64_t count, double scale);

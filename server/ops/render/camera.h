// Works out which way a camera faces.
#pragma once

#include <stdbool.h>

struct vector {
    float x, y, z;
};

enum up_axis {
    UP_MINUS_Y,
    UP_Y,
    UP_Z
};

// Unit vectors.
struct orientation {
    struct vector right, up, forward;
};

// The camera that has moved round its target by these angles, in degrees.
struct orientation camera_turned(enum up_axis up, double yaw, double pitch);

// Aims the camera from `eye` at `target`. Returns false if the two points are the same.
bool camera_aimed(enum up_axis up, const float eye[3], const float target[3],
                  struct orientation *result);

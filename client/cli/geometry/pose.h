// A transform from one frame of reference to another.
#pragma once

#include "client/cli/geometry/model.h"

struct pose {
    double rows[4][4];
};

extern const struct pose pose_identity;

// From 12 or 16 numbers, row by row.
struct pose pose_from_matrix(const double *numbers, size_t count);

// From a position, and a quaternion as x, y, z, w. Refuses one whose length is far from 1.
enum status pose_from_quaternion(const double position[3], const double quaternion[4],
                                 struct pose *pose, struct error *error);

// The inverse of a pose that is a rotation and a shift.
struct pose pose_invert_rigid(const struct pose *pose);

bool pose_is_finite(const struct pose *pose);

// Refuses a last row that is not 0 0 0 1.
enum status pose_check(const struct pose *pose, struct error *error);

// Whether its 3x3 part turns space without stretching or mirroring it, as far as numbers that were
// printed with a few digits can tell.
bool pose_is_rotation(const struct pose *pose);

// How far it moves the origin.
double pose_distance(const struct pose *pose);

// Moves a model's points, and turns its normals.
void pose_apply(const struct pose *pose, struct model *model);

// Makes, checks and applies poses.
#include "client/cli/geometry/pose.h"

#include <math.h>

// Of a length or a dot product that should be 1 or 0. It passes numbers with two decimals.
#define TOLERANCE 0.02

const struct pose pose_identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct pose pose_from_matrix(const double *numbers, size_t count)
{
    struct pose pose = pose_identity;
    memcpy(pose.rows, numbers, count * sizeof *numbers);
    return pose;
}

enum status pose_from_quaternion(const double position[3], const double quaternion[4],
                                 struct pose *pose, struct error *error)
{
    double length = sqrt(dot(quaternion, quaternion) + quaternion[3] * quaternion[3]);
    if (isfinite(length) && fabs(length - 1) > TOLERANCE) {
        return error_set(error, STATUS_INVALID,
                         "its last four numbers have length %g, so they are no quaternion; the "
                         "order is x y z qx qy qz qw",
                         length);
    }
    double x = quaternion[0] / length;
    double y = quaternion[1] / length;
    double z = quaternion[2] / length;
    double w = quaternion[3] / length;
    *pose = (struct pose){{
        {1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), position[0]},
        {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), position[1]},
        {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), position[2]},
        {0, 0, 0, 1},
    }};
    return STATUS_OK;
}

struct pose pose_invert_rigid(const struct pose *pose)
{
    struct pose inverse = pose_identity;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            inverse.rows[i][j] = pose->rows[j][i];
            inverse.rows[i][3] -= pose->rows[j][i] * pose->rows[j][3];
        }
    }
    return inverse;
}

bool pose_is_finite(const struct pose *pose)
{
    for (int i = 0; i < 16; i++) {
        if (!isfinite(pose->rows[i / 4][i % 4])) {
            return false;
        }
    }
    return true;
}

enum status pose_check(const struct pose *pose, struct error *error)
{
    const double *last = pose->rows[3];
    if (last[0] != 0 || last[1] != 0 || last[2] != 0 || last[3] != 1) {
        return error_set(error, STATUS_INVALID,
                         "the pose's last row is %g %g %g %g, not 0 0 0 1; give the matrix row by "
                         "row",
                         last[0], last[1], last[2], last[3]);
    }
    return STATUS_OK;
}

// Row `i` of the matrix of cofactors, which is the determinant times the inverse's transpose.
static void cofactors(const struct pose *pose, int i, double row[3])
{
    const double *a = pose->rows[(i + 1) % 3];
    const double *b = pose->rows[(i + 2) % 3];
    for (int j = 0; j < 3; j++) {
        row[j] = a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
    }
}

static double determinant(const struct pose *pose)
{
    double row[3];
    cofactors(pose, 0, row);
    return dot(pose->rows[0], row);
}

bool pose_is_rotation(const struct pose *pose)
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j <= i; j++) {
            if (fabs(dot(pose->rows[i], pose->rows[j]) - (i == j)) > TOLERANCE) {
                return false;
            }
        }
    }
    return determinant(pose) > 0;
}

double pose_distance(const struct pose *pose)
{
    return hypot(hypot(pose->rows[0][3], pose->rows[1][3]), pose->rows[2][3]);
}

static void transform(const struct pose *pose, uint8_t *vectors, uint64_t count, bool normalizes)
{
    for (uint64_t i = 0; i < count; i++) {
        float stored[3];
        memcpy(stored, vectors + i * sizeof stored, sizeof stored);
        const double vector[3] = {stored[0], stored[1], stored[2]};
        double moved[3];
        for (int axis = 0; axis < 3; axis++) {
            moved[axis] = dot(pose->rows[axis], vector) + pose->rows[axis][3];
        }
        double length = normalizes ? sqrt(dot(moved, moved)) : 1;
        for (int axis = 0; axis < 3; axis++) {
            stored[axis] = (float)(length > 0 ? moved[axis] / length : 0);
        }
        memcpy(vectors + i * sizeof stored, stored, sizeof stored);
    }
}

void pose_apply(const struct pose *pose, struct model *model)
{
    transform(pose, model->attributes[MODEL_POINTS], model->count, false);
    if (model->attributes[MODEL_NORMALS]) {
        struct pose for_normals = {0};
        for (int i = 0; i < 3; i++) {
            cofactors(pose, i, for_normals.rows[i]);
            for (int j = 0; j < 3; j++) {
                for_normals.rows[i][j] *= copysign(1, determinant(pose));
            }
        }
        transform(&for_normals, model->attributes[MODEL_NORMALS], model->count, true);
    }
}

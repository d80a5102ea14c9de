// Checks a camera's calibration and its pose.
#include "server/ops/depth/lens.h"

#include <float.h>
#include <math.h>

// The reach is searched for between these tangents, each try this much beyond the last.
#define LEAST_REACH 0.01
#define MOST_REACH 30.0
#define REACH_STEP 1.01

// A fitted polynomial turns back somewhere outside the image. Past that radius it would put points
// that the camera cannot see into the image again.
static float find_reach(const float *k)
{
    double reach = LEAST_REACH;
    double last = 0;
    while (reach < MOST_REACH) {
        double radius = reach * REACH_STEP;
        double r2 = radius * radius;
        double distorted = radius * (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) /
                           (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
        if (!(distorted > last)) {
            break;
        }
        last = distorted;
        reach = radius;
    }
    return (float)reach;
}

struct lens lens_read(const struct argument *intrinsics, const struct argument *distortion,
                      uint32_t width, uint32_t height, struct error *error)
{
    struct lens lens = {.size = {width, height}, .reach = FLT_MAX};
    for (int axis = 0; axis < 2; axis++) {
        float focal_length = intrinsics->vector[axis];
        if (fabsf(focal_length) < FLT_MIN || fabsf(focal_length) > 1 / FLT_MIN) {
            error_set(error, STATUS_INVALID, "cannot divide by a focal length of %g", focal_length);
        }
        lens.focal_length[axis] = focal_length;
        lens.centre[axis] = intrinsics->vector[2 + axis];
    }
    for (int i = 0; i < LENS_COEFFICIENTS; i++) {
        lens.coefficients[i] = distortion->vector[i];
        lens.distorts |= distortion->vector[i] != 0;
    }
    if (lens.distorts) {
        lens.reach = find_reach(lens.coefficients);
    }
    return lens;
}

struct transform transform_read(const struct argument *matrix, const char *name,
                                struct error *error)
{
    struct transform transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    if (!matrix->given) {
        return transform;
    }
    const float *last = &matrix->vector[12];
    if (last[0] != 0 || last[1] != 0 || last[2] != 0 || last[3] != 1) {
        error_set(error, STATUS_INVALID,
                  "the %s's last row is %g %g %g %g, not 0 0 0 1; give the matrix row by row", name,
                  last[0], last[1], last[2], last[3]);
    }
    memcpy(transform.rows, matrix->vector, sizeof transform.rows);
    return transform;
}

static double cofactor(const struct transform *transform, int row, int column)
{
    const float *a = transform->rows[(row + 1) % 3];
    const float *b = transform->rows[(row + 2) % 3];
    int left = (column + 1) % 3;
    int right = (column + 2) % 3;
    return (double)a[left] * b[right] - (double)a[right] * b[left];
}

struct transform transform_invert(const struct transform *transform, struct error *error)
{
    struct transform inverse = {0};
    double determinant = 0;
    for (int column = 0; column < 3; column++) {
        determinant += transform->rows[0][column] * cofactor(transform, 0, column);
    }
    if (fabs(determinant) < FLT_MIN) {
        error_set(error, STATUS_INVALID, "the pose has no inverse: it flattens space");
        return inverse;
    }
    for (int i = 0; i < 3; i++) {
        double shift = 0;
        for (int j = 0; j < 3; j++) {
            double entry = cofactor(transform, j, i) / determinant;
            inverse.rows[i][j] = (float)entry;
            shift -= entry * transform->rows[j][3];
        }
        inverse.rows[i][3] = (float)shift;
    }
    return inverse;
}

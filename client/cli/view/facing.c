// Chooses the first camera for a model from its mean normal.
#include "client/cli/view/facing.h"

#include <math.h>

// A mean normal, or a part of one, that is shorter than this points nowhere in particular.
#define SLIGHT 0.05

static void add(struct facing *facing, double x, double y, double z)
{
    double length = sqrt(x * x + y * y + z * z);
    if (isfinite(length)) {
        facing->sum[0] += x;
        facing->sum[1] += y;
        facing->sum[2] += z;
        facing->weight += length;
    }
}

static void add_triangle(struct facing *facing, const struct model *model, const uint8_t *indices)
{
    uint32_t corners[3];
    float points[3][3];
    memcpy(corners, indices, sizeof corners);
    for (size_t i = 0; i < 3; i++) {
        if (corners[i] >= model->count) {
            return;
        }
        memcpy(points[i], model->attributes[MODEL_POINTS] + corners[i] * sizeof points[i],
               sizeof points[i]);
    }
    double a[3];
    double b[3];
    for (size_t axis = 0; axis < 3; axis++) {
        a[axis] = (double)points[1][axis] - points[0][axis];
        b[axis] = (double)points[2][axis] - points[0][axis];
    }
    add(facing, a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
}

struct facing facing_of(const struct model *model)
{
    struct facing facing = {0};
    size_t size = ndarray_bytes(&model->triangles);
    for (size_t at = 0; at < size; at += MODEL_TRIANGLE_BYTES) {
        add_triangle(&facing, model, model->triangles.data + at);
    }
    for (uint64_t i = 0; size == 0 && model->attributes[MODEL_NORMALS] && i < model->count; i++) {
        float normal[3];
        memcpy(normal, model->attributes[MODEL_NORMALS] + i * sizeof normal, sizeof normal);
        add(&facing, normal[0], normal[1], normal[2]);
    }
    return facing;
}

json_t *facing_camera(const struct facing *facing)
{
    if (facing->weight == 0) {
        return json_pack("{ss}", "up", "-y"); // bare points are most often a depth camera's
    }
    double x = facing->sum[0] / facing->weight;
    double y = facing->sum[1] / facing->weight;
    double z = facing->sum[2] / facing->weight;
    if (sqrt(x * x + y * y + z * z) < SLIGHT) {
        return json_pack("{ss}", "up", "y"); // a closed object, as modelling programs save it
    }
    // With no turn, `draw` looks along +y, -z and +z for these three.
    const char *up = z > 2 * fabs(y) ? "z" : y > SLIGHT ? "y" : "-y";
    double towards_camera = up[0] == 'z' ? -y : up[0] == 'y' ? z : -z;
    if (hypot(x, towards_camera) < SLIGHT) {
        return json_pack("{ss}", "up", up);
    }
    return json_pack("{ss sf}", "up", up, "yaw", atan2(x, towards_camera) * 180 / M_PI);
}

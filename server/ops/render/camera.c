// Works out which way a camera faces.
#include "server/ops/render/camera.h"

#include <math.h>

// The camera's axes before any turn. Each set is right-handed, so that nothing is mirrored.
static const struct orientation unturned[] = {
    [UP_MINUS_Y] = {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}},
    [UP_Y] = {{1, 0, 0}, {0, 1, 0}, {0, 0, -1}},
    [UP_Z] = {{1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
};

static struct vector blend(struct vector a, double share_of_a, struct vector b, double share_of_b)
{
    return (struct vector){(float)(a.x * share_of_a + b.x * share_of_b),
                           (float)(a.y * share_of_a + b.y * share_of_b),
                           (float)(a.z * share_of_a + b.z * share_of_b)};
}

static double along(struct vector axis, const float from[3], const float to[3])
{
    return axis.x * ((double)to[0] - from[0]) + axis.y * ((double)to[1] - from[1]) +
           axis.z * ((double)to[2] - from[2]);
}

static struct orientation turned(const struct orientation *base, double yaw, double pitch)
{
    struct vector level = blend(base->forward, cos(yaw), base->right, -sin(yaw));
    return (struct orientation){
        .right = blend(base->right, cos(yaw), base->forward, sin(yaw)),
        .up = blend(base->up, cos(pitch), level, sin(pitch)),
        .forward = blend(level, cos(pitch), base->up, -sin(pitch)),
    };
}

struct orientation camera_turned(enum up_axis up, double yaw, double pitch)
{
    return turned(&unturned[up], yaw * M_PI / 180, pitch * M_PI / 180);
}

bool camera_aimed(enum up_axis up, const float eye[3], const float target[3],
                  struct orientation *result)
{
    const struct orientation *base = &unturned[up];
    double right = along(base->right, eye, target);
    double rise = along(base->up, eye, target);
    double forward = along(base->forward, eye, target);
    double level = hypot(right, forward);
    *result = turned(base, level > 0 ? atan2(-right, forward) : 0, atan2(-rise, level));
    return level > 0 || rise != 0;
}

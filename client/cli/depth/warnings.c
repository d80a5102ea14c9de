// Warnings of unlikely geometry. Lengths are taken to be in metres.
#include "client/cli/depth/warnings.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "client/cli/support/diagnostic.h"

// From here on, float32's steps are a millimetre or more.
#define FARTHEST_ORIGIN 8192.0

// No depth camera sees farther or nearer than these, and rendered scenes seldom do.
#define FARTHEST_SCENE 10000.0
#define NEAREST_SCENE 0.01

// Two cameras of one device that are farther apart than this were measured in millimetres.
#define LONGEST_BASELINE 2.0

enum {
    SAMPLED_PIXELS = 4099 // a prime, so that the samples do not line up in columns
};

void warn_of_distance(double distance, const char *what)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (distance >= FARTHEST_ORIGIN && !atomic_flag_test_and_set(&warned)) {
        float rounded = (float)distance;
        diagnostic_print("%s lies %.0f from the origin, where float32 coordinates come in steps of "
                         "%g; move the origin near the scene",
                         what, distance, nextafterf(rounded, INFINITY) - rounded);
    }
}

void warn_of_pose(const struct pose *pose, const char *what)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!pose_is_rotation(pose) && !atomic_flag_test_and_set(&warned)) {
        diagnostic_print(
            "%s is no rotation: it stretches, shears or mirrors the scene. Each row of "
            "a pose is three numbers of the rotation, then one of the position",
            what);
    }
    warn_of_distance(pose_distance(pose), what);
}

void warn_of_color_transform(const struct pose *transform)
{
    if (!transform) {
        diagnostic_print("without --color-transform, the colour camera is taken to be just where "
                         "the depth camera is");
        return;
    }
    warn_of_pose(transform, "--color-transform");
    if (pose_distance(transform) > LONGEST_BASELINE) {
        diagnostic_print("--color-transform puts the two cameras %g apart; it must be in the "
                         "depth's unit, which is usually the metre",
                         pose_distance(transform));
    }
}

void warn_of_centre(const struct camera *camera, const char *source, uint64_t width,
                    uint64_t height)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    double x = camera->intrinsics[2];
    double y = camera->intrinsics[3];
    // How far off the image's centre it lies, in halves of the image.
    double off =
        fmax(fabs((2 * x + 1) / (double)width - 1), fabs((2 * y + 1) / (double)height - 1));
    // A file that states no size may well be for another, such as 512x424 in place of 640x480.
    bool is_doubtful = off > 1 || (source[0] != '-' && !camera->width && off > 0.2);
    if (is_doubtful && !atomic_flag_test_and_set(&warned)) {
        diagnostic_print("the principal point of %s, (%g, %g), lies %s the image of %" PRIu64
                         "x%" PRIu64 "; is the calibration for another size?",
                         source, x, y, off > 1 ? "outside" : "far from the centre of", width,
                         height);
    }
}

void warn_of_scale(enum scalar type, const uint8_t *pixels, uint64_t count, double scale)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    // The geometric mean, on which a distant sky has little effect.
    double logarithms = 0;
    double valid = 0;
    for (uint64_t i = 0; i < count; i += count / SAMPLED_PIXELS + 1) {
        double value = number_real(type, pixels + i * scalar_size(type));
        if (value > 0 && isfinite(value)) {
            logarithms += log(value);
            valid++;
        }
    }
    double depth = exp(logarithms / valid) / scale;
    if ((depth > FARTHEST_SCENE || depth < NEAREST_SCENE) && !atomic_flag_test_and_set(&warned)) {
        bool is_far = depth > FARTHEST_SCENE;
        diagnostic_print("a scale of %g puts the scene about %.3g %s away. Values are divided by "
                         "it, so --scale is 1000 for millimetres and 1 for metres",
                         scale, is_far ? depth / 1000 : depth * 1000, is_far ? "km" : "mm");
    }
}

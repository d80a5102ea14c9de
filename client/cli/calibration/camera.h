// Cameras' calibrations, from the files that OpenCV, ROS, Open3D and RealSense write.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/error.h"

enum {
    CAMERA_COEFFICIENTS = 8,
    CAMERA_FEWEST_COEFFICIENTS = 4,
    CALIBRATION_MOST_CAMERAS = 32,
};

struct camera {
    double intrinsics[4];                   // fx, fy, cx, cy
    double distortion[CAMERA_COEFFICIENTS]; // k1, k2, p1, p2, k3, k4, k5, k6
    uint32_t width, height;                 // 0 if they are not known
    char name[64];                          // where its file has it
};

// One camera, perhaps at several image sizes. Zero is none.
struct calibration {
    const char *source; // a file or an option, for messages
    size_t count;
    struct camera cameras[CALIBRATION_MOST_CAMERAS];
    double depth_scale; // stored units in a metre, if the file says so plainly; else 0
};

// Which camera to take from a file that has both.
enum camera_role {
    CAMERA_DEPTH,
    CAMERA_COLOR
};

// `source` is FILE, or FILE#NAME for one of its cameras, and must outlive the calibration. Errors
// name the file.
enum status calibration_read(const char *source, enum camera_role role,
                             struct calibration *calibration, struct error *error);

// The camera for an image of this size. NULL, with an error that has both sizes, if there is none.
const struct camera *calibration_pick(const struct calibration *calibration, uint64_t width,
                                      uint64_t height, struct error *error);

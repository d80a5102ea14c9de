// A camera's calibration, in OpenCV's model: a pinhole, with radial and tangential distortion.
#pragma once

#include "server/job/argument.h"

enum {
    LENS_COEFFICIENTS = 8,
    LENS_FEWEST_COEFFICIENTS = 4
};

// This follows shaders/depth/lens.glsl.
struct lens {
    float focal_length[2];
    float centre[2];
    float coefficients[LENS_COEFFICIENTS]; // k1, k2, p1, p2, k3, k4, k5, k6
    uint32_t size[2];                      // of the image
    float reach;                           // the largest |(x/z, y/z)| at which the model holds
    uint32_t distorts;
};

struct lens lens_read(const struct argument *intrinsics, const struct argument *distortion,
                      uint32_t width, uint32_t height, struct error *error);

// The first three rows of a 4x4 matrix that ends in 0 0 0 1. The default is the identity.
struct transform {
    float rows[3][4];
};

// `name` is for the message.
struct transform transform_read(const struct argument *matrix, const char *name,
                                struct error *error);

struct transform transform_invert(const struct transform *transform, struct error *error);

// The settings that say how depth frames become points, which `kiln depth` and `kiln fuse` share.
#pragma once

#include <limits.h>

#include "client/cli/calibration/camera.h"
#include "client/cli/depth/step.h"
#include "client/cli/geometry/pose.h"

struct raw_frames {
    struct extent size; // has no axes if the input is not raw
    enum scalar type;
};

struct coefficients {
    size_t count; // 0 if the option was not given
    double values[CAMERA_COEFFICIENTS];
};

// One camera's options.
struct camera_options {
    const char *file;
    double intrinsics[4]; // all 0 if they were not given
    struct coefficients distortion;
};

// A transform that an option gives as numbers or as a file.
struct transform_option {
    const char *text; // NULL if it was not given
    bool is_file;
    struct pose pose;
};

struct depth_settings {
    const char *output;
    struct read_options reading;
    struct depth_options depth;
    struct optional_numbers offset;
    const char *packed; // "rgb", "bgr" or NULL
    bool flip_depth;    // and not the colours

    struct camera_options camera;
    double min_depth;
    double max_depth; // 0 if not given
    bool radial;
    bool normals;
    struct transform_option pose;

    const char *color;
    struct camera_options color_camera;
    struct transform_option color_transform;

    struct raw_frames raw;
    bool newest;

    // Worked out from the options.
    bool is_cloud;
    struct calibration calibration;
    char color_pattern[PATH_MAX];         // where `color` then points
    struct calibration color_calibration; // none if the pictures are registered to the maps
};

parse_fn depth_parse_intrinsics; // double[4]
parse_fn depth_parse_distortion; // struct coefficients
parse_fn depth_parse_packing;    // const char *
parse_fn depth_parse_raw;        // struct raw_frames

// Rows for the option table of a command whose settings begin with a struct depth_settings.
// clang-format off
#define FRAME_OPTION(name, value, parse, member, help)                                             \
    {name, value, parse, offsetof(struct depth_settings, member), help}
#define FRAME_OPTIONS                                                                              \
    FRAME_OPTION("camera", "FILE", parse_text, camera.file,                                        \
                 "the calibration: YAML, JSON or a 3x3 matrix"),                                   \
    FRAME_OPTION("intrinsics", "FX,FY,CX,CY", depth_parse_intrinsics, camera.intrinsics,           \
                 "or a pinhole camera, in pixels"),                                                \
    FRAME_OPTION("distortion", "K1,K2,P1,P2...", depth_parse_distortion, camera.distortion,        \
                 "its lens, as OpenCV has it"),                                                    \
    DEPTH_OPTIONS(struct depth_settings),                                                          \
    FRAME_OPTION("flip-depth", NULL, parse_flag, flip_depth,                                       \
                 "as --flip, but not for the colours"),                                            \
    FRAME_OPTION("packed", "rgb|bgr", depth_parse_packing, packed,                                 \
                 "24 bits in three channels, lowest first"),                                       \
    FRAME_OPTION("radial", NULL, parse_flag, radial, "values are distances along the ray"),        \
    FRAME_OPTION("min-depth", "M", parse_number, min_depth, "drop points whose depth is under M"), \
    FRAME_OPTION("max-depth", "M", parse_positive, max_depth,                                      \
                 "drop points whose depth is over M"),                                             \
    FRAME_OPTION("normals", NULL, parse_flag, normals, "give each point its normal"),              \
    FRAME_OPTION("color", "PICTURE", parse_text, color, "colour the points from this picture"),    \
    FRAME_OPTION("color-camera", "FILE", parse_text, color_camera.file,                            \
                 "a second camera took it, calibrated thus"),                                      \
    FRAME_OPTION("color-intrinsics", "FX,FY,CX,CY", depth_parse_intrinsics,                        \
                 color_camera.intrinsics, "or this pinhole camera did"),                           \
    FRAME_OPTION("color-distortion", "K1,K2,P1,P2...", depth_parse_distortion,                     \
                 color_camera.distortion, "its lens"),                                             \
    FRAME_OPTION("color-transform", "MATRIX", parse_text, color_transform.text,                    \
                 "from the depth camera to that one"),                                             \
    FRAME_OPTION("raw", "WxH:TYPE", depth_parse_raw, raw,                                          \
                 "IN is raw frames, such as 640x480:uint16")
// clang-format on

// Refuses options that do not go together, and reads the calibrations and transforms.
enum status depth_settings_resolve(struct invocation *call, struct depth_settings *settings);

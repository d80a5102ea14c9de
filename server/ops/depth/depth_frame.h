// A depth map with its camera, pose and colours: the arguments and the first passes that `cloud`
// and `fuse` share.
#pragma once

#include "server/ops/depth/depth_source.h"
#include "server/ops/depth/lens.h"
#include "server/ops/ranges.h"

// This follows shaders/depth/frame.glsl.
enum {
    FRAME_TILE_PIXELS = 1024
};

// A built-in's own arguments are numbered from FRAME_ARGUMENTS.
enum {
    FRAME_COLORS = SOURCE_ARGUMENTS,
    FRAME_DROPPED,
    FRAME_INTRINSICS,
    FRAME_DISTORTION,
    FRAME_MIN_DEPTH,
    FRAME_MAX_DEPTH,
    FRAME_RADIAL,
    FRAME_POSE,
    FRAME_COLOR_INTRINSICS,
    FRAME_COLOR_DISTORTION,
    FRAME_COLOR_TRANSFORM,
    FRAME_COLOR_WIDTH,
    FRAME_COLOR_HEIGHT,
    FRAME_ARGUMENTS
};

// A colour is four bytes: red, green, blue and one more.
extern const struct element_rule color_elements;

// clang-format off
#define DISTORTION_RULE(name)                                                                      \
    {name, ARGUMENT_VECTOR, .length = LENS_COEFFICIENTS, .shortest = LENS_FEWEST_COEFFICIENTS}

#define FRAME_RULES                                                                                \
    SOURCE_RULES,                                                                                  \
    [FRAME_COLORS] = {"colors", ARGUMENT_RANGE, false, ARGUMENT_IN, &color_elements},              \
    [FRAME_DROPPED] = {"dropped", ARGUMENT_RANGE, false, ARGUMENT_OUT, &count_elements},           \
    [FRAME_INTRINSICS] = {"intrinsics", ARGUMENT_VECTOR, true, .length = 4},                       \
    [FRAME_DISTORTION] = DISTORTION_RULE("distortion"),                                            \
    [FRAME_MIN_DEPTH] = {"min_depth", ARGUMENT_NUMBER},                                            \
    [FRAME_MAX_DEPTH] = {"max_depth", ARGUMENT_NUMBER},                                            \
    [FRAME_RADIAL] = {"radial", ARGUMENT_FLAG},                                                    \
    [FRAME_POSE] = {"pose", ARGUMENT_VECTOR, .length = 16},                                        \
    [FRAME_COLOR_INTRINSICS] = {"color_intrinsics", ARGUMENT_VECTOR, .length = 4},                 \
    [FRAME_COLOR_DISTORTION] = DISTORTION_RULE("color_distortion"),                                \
    [FRAME_COLOR_TRANSFORM] = {"color_transform", ARGUMENT_VECTOR, .length = 16},                  \
    [FRAME_COLOR_WIDTH] = {"color_width", ARGUMENT_COUNT},                                         \
    [FRAME_COLOR_HEIGHT] = {"color_height", ARGUMENT_COUNT}
// clang-format on

struct depth_frame {
    struct depth_source source;
    struct lens lens;
    struct transform pose; // camera to world
    double nearest, farthest;
    bool radial;
    struct range picture; // empty without colours
    struct range dropped; // empty unless it was given
    bool has_color_camera;
    struct lens color_lens;
    struct transform color_transform; // from the depth camera's frame to the colour camera's

    // Set by depth_frame_prepare. Each has an element for each pixel, top row first.
    struct range depths; // float32, and 0 for a pixel that is dropped
    struct range rays;   // x/z and y/z; empty if the camera is a plain pinhole
    struct range colors; // empty without colours
    struct range counts; // of the pixels that each tile keeps
};

struct depth_frame depth_frame_read(struct ranges *ranges);

// Fails the job if the map has too many pixels for a pass that binds `pixel_bytes` for each.
void depth_frame_check_size(struct job *job, const struct depth_frame *frame, uint64_t pixel_bytes);

// Adds the passes that read the map, drop its holes, undo the lens and find each pixel's colour.
void depth_frame_prepare(struct job *job, struct depth_frame *frame);

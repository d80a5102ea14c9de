// The arguments that describe a depth map, which depth, cloud, fuse and terrain_load share.
#pragma once

#include "server/ops/words.h"

// These follow shaders/depth/depth_sample.glsl.
enum depth_type {
    DEPTH_FLOAT32,
    DEPTH_FLOAT16,
    DEPTH_UINT16,
    DEPTH_UINT8,
    DEPTH_RGB, // this and the rest are bytes that are packed in threes
    DEPTH_BGR,
    DEPTH_RGBA,
    DEPTH_BGRA
};
enum hardware_depth {
    DEPTH_LINEAR,
    DEPTH_FORWARD_Z,
    DEPTH_REVERSED_Z
};

// A built-in's own arguments are numbered from SOURCE_ARGUMENTS.
enum {
    SOURCE_MAP,
    SOURCE_WIDTH,
    SOURCE_HEIGHT,
    SOURCE_TYPE,
    SOURCE_SCALE,
    SOURCE_FLIP,
    SOURCE_NEAR,
    SOURCE_FAR,
    SOURCE_REVERSED,
    SOURCE_PACKED,
    SOURCE_ARGUMENTS
};

extern const char *const depth_type_names[], *const depth_packing_names[];
extern const struct element_rule depth_elements;

// clang-format off
#define SOURCE_RULES                                                                               \
    [SOURCE_MAP] = {"depth", ARGUMENT_RANGE, true, ARGUMENT_IN, &depth_elements},                  \
    [SOURCE_WIDTH] = {"width", ARGUMENT_COUNT, true},                                              \
    [SOURCE_HEIGHT] = {"height", ARGUMENT_COUNT, true},                                            \
    [SOURCE_TYPE] = {"type", ARGUMENT_CHOICE, .choices = depth_type_names},                        \
    [SOURCE_SCALE] = {"scale", ARGUMENT_NUMBER},                                                   \
    [SOURCE_FLIP] = {"flip", ARGUMENT_FLAG},                                                       \
    [SOURCE_NEAR] = {"near", ARGUMENT_NUMBER},                                                     \
    [SOURCE_FAR] = {"far", ARGUMENT_NUMBER},                                                       \
    [SOURCE_REVERSED] = {"reversed_z", ARGUMENT_FLAG},                                             \
    [SOURCE_PACKED] = {"packed", ARGUMENT_CHOICE, .choices = depth_packing_names}
// clang-format on

// The push constants of shaders/depth/depth_sample.glsl.
struct depth_run {
    uint32_t first_pixel;
    uint32_t pixel_count;
    uint32_t first_sample;
    uint32_t width;
    float scale;
    uint32_t hardware_depth;
    float far_over_near;
};

struct depth_source {
    struct range map;
    enum depth_type type;
    bool flip;
    uint32_t height;
    uint64_t pixels;
    double scale;
    struct depth_run run;
};

// `integer_scale` is the default for a linear map of integers, or 0 for the type's top value.
struct depth_source depth_source_read(struct job *job, const struct argument *arguments,
                                      double integer_scale);

// Sets `run` to a run of pixels, and gives the part of the map to bind for it.
struct range depth_source_bind(struct job *job, const struct depth_source *source, uint64_t first,
                               uint32_t count, struct depth_run *run);

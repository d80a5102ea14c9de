// The options that say what a depth map's values mean, and the step's arguments that they become.
#pragma once

#include "client/cli/core/command.h"
#include "client/cli/depth/map.h"

struct depth_planes {
    double near;
    double far; // 0 if the map is linear already
};

struct depth_options {
    double scale; // 0 if not given
    bool flip;
    struct depth_planes planes;
    bool reversed_z;
};

parse_fn depth_parse_planes; // struct depth_planes

// Rows for the option table of a command whose `settings` have these as `depth`.
// clang-format off
#define DEPTH_OPTIONS(settings)                                                                    \
    {"scale", "S", parse_positive, offsetof(settings, depth.scale),                                \
     "depth is the stored value over S"},                                                          \
    {"flip", NULL, parse_flag, offsetof(settings, depth.flip),                                     \
     "the map's first row is the bottom one"},                                                     \
    {"linearize", "NEAR,FAR", depth_parse_planes, offsetof(settings, depth.planes),                \
     "the map is a Z buffer with these planes"},                                                   \
    {"reversed-z", NULL, parse_flag, offsetof(settings, depth.reversed_z),                         \
     "that Z buffer is 1 at the near plane"}
// clang-format on

enum status depth_check_options(struct invocation *call, const struct depth_options *options);

// The scale of a grid: the one given, or the type's own, with a note if that is a guess.
double depth_grid_scale(const struct depth_options *options, enum scalar stored);

// Sets the map's size and type, `scale`, and the rest of the options. It needs no pixels.
void depth_set_arguments(kiln_step *step, const struct depth_options *options,
                         const struct depth_map *map, double scale);

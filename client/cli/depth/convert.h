// Has the daemon turn one depth frame after another into a grid or a cloud.
#pragma once

#include "client/cli/depth/frame.h"
#include "client/cli/formats/output.h"

enum {
    HOLE_KINDS = 5
};

// The names of the arguments by which the built-ins take or give a cloud's attributes.
extern const char *const cloud_argument_names[MODEL_ATTRIBUTES];

// Set up the frame, and zero the rest.
struct depth_converter {
    struct depth_frame frame;
    kiln_buffer *output;
    struct model result; // borrows the output's memory until the next run
    uint32_t dropped[HOLE_KINDS];
};

// Has a bit for each attribute that the settings give a frame's points.
unsigned depth_attribute_bits(const struct depth_settings *settings);

// Converts the frame; blocks. `pose` may be NULL.
enum status depth_converter_run(struct depth_converter *converter, const struct pose *pose,
                                struct error *error);

// Fails if the result has no points, and says what dropped them.
enum status depth_converter_check_points(const struct depth_converter *converter, const char *path,
                                         struct error *error);

enum status depth_converter_write(const struct depth_converter *converter, struct output *output,
                                  struct error *error);

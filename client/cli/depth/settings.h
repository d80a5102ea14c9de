// The settings of `kiln depth`, which its modules share.
#pragma once

#include "client/cli/depth/step.h"

struct raw_frames {
    struct extent size; // has no axes if the input is not raw
    enum scalar type;
};

struct depth_settings {
    const char *output;
    struct read_options reading;
    struct depth_options depth;
    struct optional_numbers offset;

    double intrinsics[4]; // all 0 for a grid
    double max_depth;     // 0 if not given
    const char *pose_text;
    const char *color;
    struct raw_frames raw;
    bool newest;

    // Worked out from the options.
    bool is_cloud;
    bool pose_is_file;
    double pose[16];
};

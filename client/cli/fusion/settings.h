// The settings of `kiln fuse`, which its modules share.
#pragma once

#include "client/cli/depth/settings.h"

struct outlier_rule {
    double radius; // 0 if it was not given
    uint32_t neighbors;
};

// A number is 0 if it was not given.
struct fuse_settings {
    struct depth_settings frames;
    const char *poses;
    double max_gap; // in seconds, between a frame and its pose or its picture

    const char *cloud;
    double voxel;
    struct outlier_rule outliers;

    const char *mesh;
    double truncation;
    uint32_t min_weight;
    const char *volume;
    uint64_t volume_size;
};

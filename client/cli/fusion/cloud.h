// Gathers frames and clouds into one cloud: all their points, or one for each voxel.
#pragma once

#include "client/cli/depth/convert.h"
#include "client/cli/fusion/device_model.h"
#include "client/cli/fusion/settings.h"
#include "client/cli/fusion/volume.h"

struct fused_cloud {
    const struct fuse_settings *settings;
    unsigned attributes;        // those of the first input; 0 before it
    struct model points;        // so far, if there are no voxels; in the end, the result
    struct volume volume;       // with voxels
    struct device_model staged; // the points on their way into it, or out
    kiln_buffer *count;         // of those
};

// Free `points` in any case.
enum status fused_cloud_begin(struct invocation *call, struct fused_cloud *cloud);

// `pose` may be NULL.
enum status fused_cloud_add_frame(struct fused_cloud *cloud, struct depth_converter *converter,
                                  const struct pose *pose, struct error *error);

enum status fused_cloud_add_points(struct fused_cloud *cloud, const struct model *part,
                                   struct error *error);

// Leaves the result in `points`, without its outliers. Fails if there is none.
enum status fused_cloud_finish(struct fused_cloud *cloud, struct error *error);

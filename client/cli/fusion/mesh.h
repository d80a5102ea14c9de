// Fuses depth frames into signed distances, and extracts the mesh of their surface.
#pragma once

#include "client/cli/depth/frame.h"
#include "client/cli/fusion/settings.h"
#include "client/cli/fusion/volume.h"

struct fused_mesh {
    const struct fuse_settings *settings;
    struct volume volume;
    double voxel;
    double truncation; // 0 for the default
};

// Makes or opens the volume. A named one that has begun supplies the sizes that were not given.
enum status fused_mesh_begin(struct invocation *call, struct fused_mesh *mesh);

// `pose` may be NULL.
enum status fused_mesh_add(struct fused_mesh *mesh, const struct depth_frame *frame,
                           const struct pose *pose, struct error *error);

// Fails if there is no surface. Free the model in any case.
enum status fused_mesh_extract(const struct fused_mesh *mesh, struct model *model,
                               struct error *error);

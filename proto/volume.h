// The sizes of a volume's buffer, and what its first bytes say. docs/depth.md describes them.
#pragma once

#include <stdint.h>

// What a volume holds. The value is its first word, and changes whenever the layout does.
enum volume_kind {
    VOLUME_DISTANCES = 0x3144534b, // "KSD1": blocks of signed distances, for a mesh
    VOLUME_POINTS = 0x3150534b,    // "KSP1": sums of the points in each voxel
};

enum {
    VOLUME_HEADER_BYTES = 256,
    VOLUME_BLOCK_BYTES = 48 + 2 * 4096, // for each block of distances, with its share of the index
    VOLUME_POINT_BYTES = 48 + 3 * 32,   // likewise, for each voxel of points
    VOLUME_CAPACITY_UNIT = 16,
};

// The bits of a header's `attributes`.
enum {
    VOLUME_HAS_COLORS = 1,
    VOLUME_HAS_NORMALS = 2
};

// All zero until something is added. This follows shaders/fusion/sparse.glsl.
struct volume_header {
    uint32_t kind;
    uint32_t capacity; // in blocks, or in voxels of points
    uint32_t count;
    uint32_t additions;
    float voxel_size;
    float truncation;
    uint32_t attributes;
};
